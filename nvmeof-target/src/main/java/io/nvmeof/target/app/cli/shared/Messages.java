package io.nvmeof.target.app.cli.shared;

import io.nvmeof.target.document.DocumentException;
import io.nvmeof.target.spec.Printable;
import java.io.IOException;
import java.io.UncheckedIOException;

/** The lines that commands write on standard error. */
public final class Messages {
    private Messages() {}

    public static String failure(Exception failure) {
        Throwable cause = failure instanceof UncheckedIOException unchecked ? unchecked.getCause() : failure;
        String message = cause instanceof IOException || cause instanceof DocumentException
                ? cause.getMessage()
                : "internal error: " + cause;
        return "nvmeof: " + Printable.message(String.valueOf(message));
    }
}
