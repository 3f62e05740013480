package io.nvmeof.target.app.cli.shared;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Options that each could be read, but cannot be obeyed. The message is for the user, and the exit status is 2. */
public final class UsageException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public UsageException(@Nullable String message) {
        super(message);
    }

    /** Turns a refused value into bad usage. */
    public static <T> T checked(Supplier<T> reading) {
        try {
            return reading.get();
        } catch (IllegalArgumentException mistake) {
            throw new UsageException(mistake.getMessage());
        }
    }
}
