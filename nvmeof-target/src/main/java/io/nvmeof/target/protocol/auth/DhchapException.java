package io.nvmeof.target.protocol.auth;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Why an authentication failed. The message is a clause for a log or an error, and holds no secret. */
public final class DhchapException extends Exception {
    /** What a failure message can tell the peer. A reason's code is its position, from one. */
    enum Reason {
        FAILED("a wrong or missing key"),
        PROTOCOL_UNUSABLE("no usable protocol"),
        SECURE_CHANNEL_MISMATCH("a secure channel that was not expected"),
        HASH_UNUSABLE("no usable hash"),
        GROUP_UNUSABLE("no usable Diffie-Hellman group"),
        INCORRECT_PAYLOAD("a malformed message"),
        INCORRECT_MESSAGE("a message out of turn");

        private static final List<Reason> BY_POSITION = List.of(values());

        private final String words;

        Reason(String words) {
            this.words = words;
        }

        static String describe(int code) {
            return code >= 1 && code <= BY_POSITION.size() ? BY_POSITION.get(code - 1).words : "reason " + code;
        }

        int code() {
            return BY_POSITION.indexOf(this) + 1;
        }
    }

    private static final long serialVersionUID = 1;

    /** Null if it was the peer that gave up, so that it need not be told. */
    private final @Nullable Reason reason;

    DhchapException(@Nullable Reason reason, String message) {
        super(message);
        this.reason = reason;
    }

    @Nullable
    Reason reason() {
        return reason;
    }
}
