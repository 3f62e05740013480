package io.nvmeof.block.system;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** An image cannot be opened. The message is one line for the user, with the cause and the cure. */
public final class ImageException extends IOException {
    private static final long serialVersionUID = 1;

    public ImageException(Object subject, @Nullable String problem) {
        super(Text.printable(subject + ": " + problem));
    }
}
