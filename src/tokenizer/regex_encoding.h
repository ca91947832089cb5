#pragma once

#include <oniguruma.h>

namespace feedmill {

/// UTF-8 for Oniguruma, with the character properties that `tokenizers` has. The system's
/// Oniguruma may follow another version of Unicode, and would then split some texts differently.
/// A property that we have no table for is unknown to it.
OnigEncoding oracle_encoding();

}  // namespace feedmill
