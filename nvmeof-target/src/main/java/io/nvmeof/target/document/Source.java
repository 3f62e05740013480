package io.nvmeof.target.document;

import java.nio.file.Path;

/**
 * Where a document came from.
 *
 * @param name how messages call it; empty for a request, whose lines mean nothing to the user
 * @param folder what its relative paths start from
 */
record Source(String name, Path folder) {
    String describe(int line, String message) {
        return name.isEmpty() ? message : name + ":" + line + ": " + message;
    }

    DocumentException error(int line, String message) {
        return new DocumentException(describe(line, message));
    }
}
