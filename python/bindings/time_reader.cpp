#include "reader_parts.h"

// Python's header must come first.
#include <datetime.h>

#include <chrono>

namespace feedmill::python {
namespace {

using arrow::ArrayData;
using arrow::TimeUnit;
using arrow::Type;

constexpr int64_t kSecondsPerDay = 86'400;
constexpr int64_t kMicrosPerSecond = 1'000'000;

/// Whole days, and what is left of the last, which is never negative.
struct Moment {
  int64_t days;
  int seconds;
  int micros;

  Moment(int64_t ticks, TimeUnit::type unit) {
    constexpr int64_t kTicksPerSecond[] = {1, 1'000, 1'000'000, 1'000'000'000};
    const int64_t per_second = kTicksPerSecond[unit];
    const int64_t per_day = per_second * kSecondsPerDay;
    const int64_t rest = ticks % per_day + (ticks % per_day < 0 ? per_day : 0);
    days = ticks / per_day - (ticks % per_day < 0 ? 1 : 0);
    seconds = static_cast<int>(rest / per_second);
    micros = static_cast<int>(rest % per_second * kMicrosPerSecond / per_second);
  }
  int hour() const { return seconds / 3600; }
  int minute() const { return seconds / 60 % 60; }
  int second() const { return seconds % 60; }
};

/// A day that Python can hold: from 0001-01-01 to 9999-12-31.
struct Date {
  int year;
  int month;
  int day;

  explicit Date(int64_t days) {
    if (days < -719'162 || days > 2'932'896) throw std::overflow_error("date value out of range");
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
    year = static_cast<int>(date.year());
    month = static_cast<int>(static_cast<unsigned>(date.month()));
    day = static_cast<int>(static_cast<unsigned>(date.day()));
  }
};

nb::object date_value(int64_t days) {
  const Date date(days);
  return checked(PyDate_FromDate(date.year, date.month, date.day));
}

template <class Ticks>
ValueReaderPtr time_of_day_reader(const arrow::DataType& type) {
  const TimeUnit::type unit = static_cast<const arrow::TimeType&>(type).unit();
  return nullable_reader([unit](const ArrayData& data, int64_t index) {
    const Moment at(value_at<Ticks>(data, index), unit);
    return checked(PyTime_FromTime(at.hour(), at.minute(), at.second(), at.micros));
  });
}

/// From a name such as "Europe/Paris", or an offset such as "+05:30". None for no name.
nb::object time_zone(const std::string& name) {
  if (name.empty()) return nb::none();
  if (name[0] == '+' || name[0] == '-') {
    const nb::object datetime = nb::module_::import_("datetime").attr("datetime");
    return datetime.attr("strptime")(name.c_str(), "%z").attr("tzinfo");
  }
  return nb::module_::import_("zoneinfo").attr("ZoneInfo")(name.c_str());
}

/// Only pandas has classes for nanoseconds. Without it, the result is null.
ValueReaderPtr nanosecond_reader(const char* class_name, const nb::dict& options) {
  if (nb::module_::import_("importlib.util").attr("find_spec")("pandas").is_none()) return nullptr;
  const nb::object partial = nb::module_::import_("functools").attr("partial");
  return nullable_reader(
      [make = partial(nb::module_::import_("pandas").attr(class_name), **options)](
          const ArrayData& data, int64_t index) { return make(value_at<int64_t>(data, index)); });
}

ValueReaderPtr timestamp_reader(const arrow::TimestampType& type) {
  const nb::object zone = time_zone(type.timezone());
  if (type.unit() == TimeUnit::NANO) {
    nb::dict options;
    options["tz"] = zone;
    return nanosecond_reader("Timestamp", options);
  }
  const nb::object from_utc = nb::getattr(zone, "fromutc", nb::none());
  return nullable_reader(
      [unit = type.unit(), zone, from_utc](const ArrayData& data, int64_t index) {
        const Moment at(value_at<int64_t>(data, index), unit);
        const Date date(at.days);
        const nb::object utc = checked(PyDateTimeAPI->DateTime_FromDateAndTime(
            date.year, date.month, date.day, at.hour(), at.minute(), at.second(), at.micros,
            zone.ptr(), PyDateTimeAPI->DateTimeType));
        return zone.is_none() ? utc : from_utc(utc);
      });
}

ValueReaderPtr duration_reader(TimeUnit::type unit) {
  if (unit == TimeUnit::NANO) return nanosecond_reader("Timedelta", {});
  return nullable_reader([unit](const ArrayData& data, int64_t index) {
    const Moment span(value_at<int64_t>(data, index), unit);
    if (!std::in_range<int>(span.days)) throw std::overflow_error("duration out of range");
    return checked(PyDelta_FromDSU(static_cast<int>(span.days), span.seconds, span.micros));
  });
}

}  // namespace

ValueReaderPtr time_reader(const arrow::DataType& type) {
  if (PyDateTimeAPI == nullptr) PyDateTime_IMPORT;
  if (PyDateTimeAPI == nullptr) nb::raise_python_error();
  switch (type.id()) {
    case Type::DATE32:
      return nullable_reader([](const ArrayData& data, int64_t index) {
        return date_value(value_at<int32_t>(data, index));
      });
    case Type::DATE64:
      return nullable_reader([](const ArrayData& data, int64_t index) {
        return date_value(Moment(value_at<int64_t>(data, index), TimeUnit::MILLI).days);
      });
    case Type::TIME32:
      return time_of_day_reader<int32_t>(type);
    case Type::TIME64:
      return time_of_day_reader<int64_t>(type);
    case Type::TIMESTAMP:
      return timestamp_reader(static_cast<const arrow::TimestampType&>(type));
    case Type::DURATION:
      return duration_reader(static_cast<const arrow::DurationType&>(type).unit());
    default:
      return nullptr;
  }
}

}  // namespace feedmill::python
