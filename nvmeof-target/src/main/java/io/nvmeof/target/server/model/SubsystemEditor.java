package io.nvmeof.target.server.model;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;

/** The way from a command to the target's one edit of its configuration. A host can reach only its own subsystem. */
@FunctionalInterface
public interface SubsystemEditor {
    /** For a target that has no configuration. */
    SubsystemEditor NONE = (_, _) -> CompletableFuture.failedFuture(new IOException("this target cannot be changed"));

    /** Never blocks. The future completes on any thread, and fails, with nothing changed, if the edit is refused. */
    CompletableFuture<?> edit(String nqn, UnaryOperator<SubsystemConfig> change);
}
