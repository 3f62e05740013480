package io.nvmeof.target.config;

/** Which hosts a subsystem admits. */
public enum Access {
    ANY,
    /** Only the listed ones, which may be none. */
    LISTED,
    /** Any host, but then the subsystem cannot be exported beyond loopback. */
    NOT_CHOSEN;

    static Access of(boolean allowAnyHost) {
        return allowAnyHost ? ANY : LISTED;
    }
}
