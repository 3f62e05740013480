package io.nvmeof.rdma.loop;

/** An action that a {@link Loop} will run later. */
@FunctionalInterface
public interface Timer {
    /** Stands in where no action is pending. */
    Timer NONE = () -> {};

    /** Does nothing if the action has run. Loop thread only. */
    void cancel();
}
