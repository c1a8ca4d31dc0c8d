#pragma once

#include <string_view>

#include <reprocs/core/errors.hpp>

namespace reprocs::detail {

template <class Number>
void require_at_least(std::string_view field, Number value, Number low) {
  if (value >= low) return;
  throw InvalidOption(text(field, " is ", value, ", but must be at least ", low));
}

template <class Number>
void require_equal(std::string_view field, Number value, Number expected) {
  if (value == expected) return;
  throw InvalidInput(text(field, " is ", value, ", but must be ", expected));
}

template <class Estimate, class Truth>
void require_same_shape(const Estimate& estimate, const Truth& truth) {
  require_equal("the estimate's number of rows", estimate.rows(), truth.rows());
  require_equal("the estimate's number of columns", estimate.cols(), truth.cols());
}

}  // namespace reprocs::detail
