#include "exec/token_tables.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/type_traits.h>

#include <limits>

#include "base/fail.h"
#include "base/utf8.h"
#include "ops/tokenize_documents.h"
#include "table/conversion.h"
#include "table/token_column.h"

namespace feedmill {
namespace {

// Makes the piece for a unit's rows, which are given as `values`, and stores it.
using StorePiece =
    std::function<Unit(const arrow::Array& values, int64_t first_row, Digest key, Step::Writer&)>;

struct StoredStream {
  std::shared_ptr<const TokenStream> stream;
  Origin origin;
};

// `source` has one column, which is read as `read_as`.
StoredStream store_stream(const Table& source, const FieldPtr& read_as, Recipe recipe,
                          std::string_view stage, size_t id_size, const Destination& destination,
                          const std::function<StorePiece()>& start_worker) {
  recipe.add("input", source.origin().fingerprint);
  const Step step(destination, recipe.key());
  std::optional<std::vector<Unit>> units = step.find_result(recipe);
  if (!units) {
    const std::vector<int64_t> starts = source.cut_into_units(kMiB);
    units = run_units(step, recipe, stage, starts.size() - 1, hash_bytes(bytes_of(starts)), [&] {
      return [&, store = start_worker()](size_t unit, Digest key, Step::Writer& writer) {
        const auto values =
            convert(source.columns().front()->slice(starts[unit], starts[unit + 1] - starts[unit]),
                    source.schema()->field(0), read_as);
        for (int64_t row = 0; values->null_count() > 0; ++row) {
          if (values->IsNull(row)) {
            fail(ErrorKind::kBadData, "the column '{}' is null in row {}; filter such rows out",
                 read_as->name(), starts[unit] + row);
          }
        }
        return store(*values, starts[unit], key, writer);
      };
    });
  }
  std::vector<TokenStream::Piece> pieces;
  for (const Unit& unit : *units) pieces.push_back({step.read_bytes(unit), unit.extent.count});
  return {std::make_shared<const TokenStream>(std::move(pieces), id_size),
          step.origin(recipe.key())};
}

template <class Id>
StorePiece start_tokenizing(const Pipeline& pipeline, std::optional<TokenId> eos) {
  return [tokenizer = std::make_shared<DocumentTokenizer<Id>>(pipeline, eos),
          padded = std::make_shared<TextBuffer>()](const arrow::Array& values, int64_t first_row,
                                                   Digest key, Step::Writer& writer) {
    const auto& texts = dynamic_cast<const arrow::StringArray&>(values);
    tokenizer->start_piece();
    for (int64_t row = 0; row < texts.length(); ++row) {
      padded->assign(texts.GetView(row));
      if (find_invalid_utf8(bytes_of(*padded)))
        fail(ErrorKind::kBadData, "the text in row {} is not valid UTF-8", first_row + row);
      tokenizer->add(bytes_of(*padded), true);
    }
    const auto piece = tokenizer->finish_piece();
    return writer.put_bytes(key, piece.bytes, piece.tokens);
  };
}

StorePiece start_joining() {
  return [ids = std::make_shared<Buffer<int32_t>>()](const arrow::Array& values, int64_t first_row,
                                                     Digest key, Step::Writer& writer) {
    const auto& lists = dynamic_cast<const arrow::ListArray&>(values);
    const auto& items = dynamic_cast<const arrow::Int32Array&>(*lists.values());
    std::vector<uint32_t> ends;
    ids->clear();
    for (int64_t row = 0; row < lists.length(); ++row) {
      if (items.null_count() > 0 && lists.value_slice(row)->null_count() > 0) {
        fail(ErrorKind::kBadData, "an id in row {} is null", first_row + row);
      }
      ids->append({items.raw_values() + lists.value_offset(row),
                   static_cast<size_t>(lists.value_length(row))});
      ends.push_back(static_cast<uint32_t>(ids->size()));
    }
    const int64_t tokens = std::ssize(*ids);
    return writer.put_bytes(key, TokenStream::finish_piece(*ids, ends), tokens);
  };
}

bool holds_text(const arrow::Field& field) {
  const arrow::DataType* type = field.type().get();
  if (const auto* dictionary = dynamic_cast<const arrow::DictionaryType*>(type))
    type = dictionary->value_type().get();
  return feature_kind(field).empty() &&
         (arrow::is_string(type->id()) || type->id() == arrow::Type::STRING_VIEW);
}

}  // namespace

void check_block_size(int64_t block_size) {
  constexpr int64_t kLargest = std::numeric_limits<int32_t>::max();
  if (block_size < 1 || block_size > kLargest) {
    fail(ErrorKind::kInvalidArgument, "the block size must be from 1 to {}, not {}", kLargest,
         block_size);
  }
}

Table tokenize_column(const Table& table, std::string_view column, const Pipeline& pipeline,
                      std::optional<TokenId> eos, const Destination& destination) {
  const Table texts = table.select_columns({table.column_index(column)});
  const FieldPtr& field = texts.schema()->field(0);
  if (!holds_text(*field))
    fail(ErrorKind::kType, "the column '{}' holds {}, not text", column, field->type()->ToString());
  const bool narrow = pipeline.ids_fit_16_bits();
  const auto [stream, origin] =
      store_stream(texts, field->WithType(arrow::utf8()),
                   Recipe("tokenize", 1).add("tokenizer", tokenize_recipe(pipeline, eos)),
                   "Tokenizing", narrow ? sizeof(uint16_t) : sizeof(int32_t), destination, [&] {
                     return narrow ? start_tokenizing<uint16_t>(pipeline, eos)
                                   : start_tokenizing<int32_t>(pipeline, eos);
                   });

  arrow::FieldVector fields = table.schema()->fields();
  std::vector<ColumnPtr> columns = table.columns();
  const int existing = table.schema()->GetFieldIndex("input_ids");
  const size_t position = existing < 0 ? fields.size() : static_cast<size_t>(existing);
  fields.resize(std::max(fields.size(), position + 1));
  columns.resize(fields.size());
  columns[position] = std::make_shared<TokenColumn>(stream, TokenColumn::kDocuments, false);
  fields[position] = arrow::field("input_ids", columns[position]->type());
  return {
      arrow::schema(std::move(fields)),
      std::move(columns),
      {table.origin().then(Key("tokenize").digest(origin.fingerprint)).fingerprint, origin.cache}};
}

Table pack_column(const Table& table, std::string_view column, int64_t block_size, bool drop_last,
                  const Destination& destination) {
  check_block_size(block_size);
  const Table lists = table.select_columns({table.column_index(column)});
  const arrow::DataType& type = *lists.schema()->field(0)->type();
  if (!arrow::is_list(type.id()) || !arrow::is_integer(type.field(0)->type()->id())) {
    fail(ErrorKind::kType, "the column '{}' holds {}, not lists of integers", column,
         type.ToString());
  }
  const FieldPtr field = arrow::field(std::string(column), arrow::list(arrow::int32()));
  const auto* view = dynamic_cast<const TokenColumn*>(lists.columns().front().get());
  const auto [stream, origin] = view != nullptr && view->tokens() == view->stream()->tokens()
                                    ? StoredStream{view->stream(), lists.origin()}
                                    : store_stream(lists, field, Recipe("pack", 1), "Packing",
                                                   sizeof(int32_t), destination, start_joining);
  return {arrow::schema({field}),
          {std::make_shared<TokenColumn>(stream, block_size, drop_last)},
          origin.then(Key("blocks").number(block_size).number(drop_last ? 1 : 0))};
}

}  // namespace feedmill
