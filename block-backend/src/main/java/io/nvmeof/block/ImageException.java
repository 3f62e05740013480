package io.nvmeof.block;

import java.io.IOException;

/** An image cannot be opened. The message is one line for the user, with the cause and the cure. */
public final class ImageException extends IOException {
    private static final long serialVersionUID = 1;

    ImageException(String message) {
        super(message);
    }
}
