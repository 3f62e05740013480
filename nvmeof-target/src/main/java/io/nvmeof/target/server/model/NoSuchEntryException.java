package io.nvmeof.target.server.model;

/** Something was named that the target does not have. */
public final class NoSuchEntryException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    public NoSuchEntryException(String message) {
        super(message);
    }
}
