// The part of ValueBuilder for values of mixed kinds.

#include <arrow/type.h>

#include "base/fail.h"
#include "table/json_text.h"
#include "value_builder.h"

namespace feedmill::python {

void ValueBuilder::append_as_json(nb::handle value) {
  scratch_.clear();
  append_json(value, scratch_, /*quotes_keys=*/declared_ != nullptr);
  turn_into_json();
  append_bytes(scratch_);
}

void ValueBuilder::turn_into_json() {
  if (kind_ == Kind::kJson) return;
  ValueBuilder texts(name_, nullptr, options_);
  texts.start(Kind::kJson);
  std::string text;
  for (int64_t position = 0; position < size_; ++position) {
    text.clear();
    if (!nulls_.has(position)) write_json(position, text);
    texts.append_bytes(text);
  }
  start(Kind::kJson);
  slots_ = std::move(texts.slots_);
  bytes_ = std::move(texts.bytes_);
}

void ValueBuilder::write_json(Number number, bool is_integer, std::string& out) {
  if (!is_integer) return append_json_float(static_cast<double>(number), out);
  out += number < 0 ? std::to_string(static_cast<int64_t>(number))
                    : std::to_string(static_cast<uint64_t>(number));
}

void ValueBuilder::write_json(int64_t position, std::string& out) const {
  if (nulls_.has(position)) {
    out += "null";
    return;
  }
  const auto* offsets = reinterpret_cast<const int32_t*>(slots_.data());
  const auto text = [&] {
    return std::string_view(bytes_.data() + offsets[position],
                            bytes_.data() + offsets[position + 1]);
  };
  switch (kind_) {
    case Kind::kBool:
      out += slots_.data()[position] != 0 ? "true" : "false";
      return;
    case Kind::kNumber:
      return write_json(load_number(number_, slots_.data() + position * slot_size_),
                        arrow::is_integer(number_) || integers_among_floats_.has(position), out);
    case Kind::kText:
      return append_json_string(text(), out);
    case Kind::kJson:
      out += text();
      return;
    case Kind::kList:
      out += '[';
      for (int64_t item = offsets[position]; item < offsets[position + 1]; ++item) {
        if (out.back() != '[') out += ',';
        children_[0].write_json(item, out);
      }
      out += ']';
      return;
    case Kind::kStruct:
      out += '{';
      for (const ValueBuilder& member : children_) {
        if (member.absent_.has(position)) continue;
        if (out.back() != '{') out += ',';
        append_json_string(member.name_, out);
        member.write_json(position, out += ':');
      }
      out += '}';
      return;
    default:
      fail(ErrorKind::kType, "values of type {} cannot be mixed with values of another kind",
           type_                   ? type_->ToString()
           : kind_ == Kind::kBytes ? "bytes"
                                   : "Decimal");
  }
}

}  // namespace feedmill::python
