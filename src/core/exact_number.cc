#include "core/exact_number.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

namespace freshet {

std::optional<ExactNumber> ExactNumber::Parse(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);

  ExactNumber number;
  bool has_digit = false;
  bool has_point = false;
  // Zeros join the coefficient only once another digit follows them.
  std::int64_t zeros = 0;
  for (; !text.empty() && absl::ascii_tolower(text[0]) != 'e'; text.remove_prefix(1)) {
    if (text[0] == '.' && !has_point) {
      has_point = true;
      continue;
    }
    if (!absl::ascii_isdigit(text[0])) return std::nullopt;
    has_digit = true;
    if (has_point) --number.exponent_;
    if (text[0] == '0') {
      if (number.digits_ > 0) ++zeros;
      continue;
    }
    number.digits_ += zeros + 1;
    if (number.digits_ > kMostDigits) return std::nullopt;
    for (; zeros > 0; --zeros) number.coefficient_ *= 10;
    number.coefficient_ = (number.coefficient_ * 10) + (text[0] - '0');
  }

  int exponent = 0;
  if (!has_digit || (!text.empty() && !absl::SimpleAtoi(text.substr(1), &exponent))) return std::nullopt;
  if (number.digits_ == 0) return ExactNumber();
  number.exponent_ += zeros + exponent;
  if (is_negative) number.coefficient_ = -number.coefficient_;
  return number;
}

std::optional<Int128> ExactNumber::Unscaled(int precision, int scale) const {
  const std::int64_t shift = exponent_ + scale;
  if (digits_ > 0 && (shift < 0 || digits_ + shift > precision)) return std::nullopt;
  Int128 unscaled = coefficient_;
  for (std::int64_t count = 0; count < shift; ++count) unscaled *= 10;
  return unscaled;
}

}  // namespace freshet
