#include <arrow/type.h>

#include <chrono>

#include "base/fail.h"
#include "python_values.h"

// After Python.h.
#include <datetime.h>

namespace feedmill::python {
namespace {

using arrow::TimeUnit;
using Time = TimeScanner::Time;

constexpr int64_t kMicroseconds = 1'000'000;
constexpr int64_t kDay = kMicroseconds * 24 * 60 * 60;

int64_t days_of(PyObject* date) {
  using namespace std::chrono;
  const sys_days days =
      year(PyDateTime_GET_YEAR(date)) / PyDateTime_GET_MONTH(date) / PyDateTime_GET_DAY(date);
  return days.time_since_epoch().count();
}

int64_t time_of_day(int hour, int minute, int second, int microsecond) {
  return ((hour * 60 + minute) * 60 + second) * kMicroseconds + microsecond;
}

int64_t scaled(int64_t count, int64_t factor, int64_t rest) {
  int64_t result = 0;
  if (__builtin_mul_overflow(count, factor, &result) ||
      __builtin_add_overflow(result, rest, &result)) {
    fail(ErrorKind::kBadData, "a time is too large for 64 bits");
  }
  return result;
}

int64_t microseconds_of(nb::handle delta) {
  PyObject* object = delta.ptr();
  return scaled(PyDateTime_DELTA_GET_DAYS(object), kDay,
                time_of_day(0, 0, PyDateTime_DELTA_GET_SECONDS(object),
                            PyDateTime_DELTA_GET_MICROSECONDS(object)));
}

/// What pandas' subclasses hold beyond microseconds.
int64_t nanoseconds_of(nb::handle value, const char* attribute) {
  return nb::cast<int64_t>(nb::getattr(value, attribute, nb::int_(0)));
}

/// The zone's own name or, for one that has none, its offset.
std::string zone_name(nb::handle zone, int64_t offset) {
  for (const char* attribute : {"key", "zone"}) {  // Of zoneinfo and of pytz.
    const nb::object name = nb::getattr(zone, attribute, nb::none());
    if (nb::isinstance<nb::str>(name)) return nb::str(name).c_str();
  }
  const int64_t minutes = std::abs(offset) / kMicroseconds / 60;
  if (minutes == 0) return "UTC";
  return fmt::format("{}{:02}:{:02}", offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

Time read_numpy(nb::handle value) {
  const nb::object dtype = value.attr("dtype");
  const std::string kind = nb::str(dtype.attr("kind")).c_str();
  const std::string unit =
      nb::str(nb::module_::import_("numpy").attr("datetime_data")(dtype)[0]).c_str();
  const bool is_date = kind == "M" && (unit == "Y" || unit == "M" || unit == "W" || unit == "D");
  TimeUnit::type ours = TimeUnit::SECOND;
  std::string name = is_date ? "D" : "s";
  if (unit.size() == 2) {
    if (unit != "ms" && unit != "us" && unit != "ns") refuse(value, "a column");
    ours = unit == "ms" ? TimeUnit::MILLI : unit == "us" ? TimeUnit::MICRO : TimeUnit::NANO;
    name = unit;
  }
  const nb::object exact = value.attr("astype")(fmt::format("{}8[{}]", kind, name).c_str());
  const auto count = nb::cast<int64_t>(exact.attr("astype")("int64").attr("item")());
  if (count == std::numeric_limits<int64_t>::min()) return {};
  if (is_date) return {arrow::date32(), count};
  return {kind == "M" ? arrow::timestamp(ours) : arrow::duration(ours), count};
}

}  // namespace

Time TimeScanner::read(nb::handle value) {
  static const TypePtr time = arrow::time64(TimeUnit::MICRO);
  static const TypePtr duration = arrow::duration(TimeUnit::MICRO);
  if (PyDateTimeAPI == nullptr) PyDateTime_IMPORT;
  if (PyDateTimeAPI == nullptr) throw nb::python_error();
  PyObject* object = value.ptr();
  if (PyDateTime_Check(object)) return read_datetime(value);
  if (PyDate_Check(object)) return {arrow::date32(), days_of(object)};
  if (PyTime_Check(object)) {
    if (PyDateTime_TIME_GET_TZINFO(object) != Py_None)
      refuse(value, "a column of times, which has no zone,");
    return {time, time_of_day(PyDateTime_TIME_GET_HOUR(object), PyDateTime_TIME_GET_MINUTE(object),
                              PyDateTime_TIME_GET_SECOND(object),
                              PyDateTime_TIME_GET_MICROSECOND(object))};
  }
  if (!PyDelta_Check(object)) return read_numpy(value);
  const int64_t extra = PyDelta_CheckExact(object) ? 0 : nanoseconds_of(value, "nanoseconds");
  if (extra == 0) return {duration, microseconds_of(value)};
  return {arrow::duration(TimeUnit::NANO), scaled(microseconds_of(value), 1000, extra)};
}

Time TimeScanner::read_datetime(nb::handle value) {
  static const TypePtr naive = arrow::timestamp(TimeUnit::MICRO);
  PyObject* object = value.ptr();
  Time time{naive, days_of(object) * kDay + time_of_day(PyDateTime_DATE_GET_HOUR(object),
                                                        PyDateTime_DATE_GET_MINUTE(object),
                                                        PyDateTime_DATE_GET_SECOND(object),
                                                        PyDateTime_DATE_GET_MICROSECOND(object))};
  const nb::handle zone = PyDateTime_DATE_GET_TZINFO(object);
  if (const nb::object delta = zone.is_none() ? nb::none() : value.attr("utcoffset")();
      !delta.is_none()) {
    const int64_t offset = microseconds_of(delta);
    if (!zone.is(zone_)) {
      zoned_type_ = arrow::timestamp(TimeUnit::MICRO, zone_name(zone, offset));
      zone_ = nb::borrow(zone);
    }
    time = {zoned_type_, time.count - offset};
  }
  const int64_t extra = PyDateTime_CheckExact(object) ? 0 : nanoseconds_of(value, "nanosecond");
  if (extra == 0) return time;
  const std::string& name = static_cast<const arrow::TimestampType&>(*time.type).timezone();
  return {arrow::timestamp(TimeUnit::NANO, name), scaled(time.count, 1000, extra)};
}

}  // namespace feedmill::python
