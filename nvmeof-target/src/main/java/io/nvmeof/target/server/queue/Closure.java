package io.nvmeof.target.server.queue;

/**
 * Why a queue closed.
 *
 * @param orderly whether one end simply chose to close it
 */
public record Closure(boolean orderly, String cause) {
    public static final Closure BY_HOST = new Closure(true, "the host disconnected");

    public static Closure fault(String cause) {
        return new Closure(false, cause);
    }
}
