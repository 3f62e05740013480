package io.nvmeof.target.document;

import io.nvmeof.target.spec.Printable;

/** A mistake in a document. Its message is one short line for the user, and holds no secret. */
public final class DocumentException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    public DocumentException(String message) {
        super(Printable.message(message));
    }
}
