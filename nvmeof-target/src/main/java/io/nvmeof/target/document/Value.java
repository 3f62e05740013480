package io.nvmeof.target.document;

import java.util.List;
import java.util.Map;

/** The parsed tree. A scalar stays the text that was written, so that {@code 0123} and {@code no} mean no more. */
sealed interface Value {
    record Empty() implements Value {}

    record Scalar(String text) implements Value {}

    record Sequence(List<Located> items) implements Value {}

    record Mapping(Map<String, Located> entries) implements Value {}

    /** A value with the line of its key, or with its own line where it has no key. */
    record Located(Value value, int line) {}
}
