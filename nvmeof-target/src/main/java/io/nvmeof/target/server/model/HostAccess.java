package io.nvmeof.target.server.model;

/** Which hosts a subsystem admits. */
public enum HostAccess {
    ANY,
    /** Only the listed ones, which may be none. */
    LISTED,
    /** Any host, but then the subsystem cannot be exported beyond loopback. */
    NOT_CHOSEN;

    public static HostAccess of(boolean allowAnyHost) {
        return allowAnyHost ? ANY : LISTED;
    }
}
