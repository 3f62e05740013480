package io.nvmeof.target.protocol.auth;

import org.jspecify.annotations.Nullable;

/**
 * The two names of an authentication, and the secrets that both ends should know.
 *
 * @param controllerKey with it the controller can prove itself too
 */
public record Credentials(
        String hostNqn,
        String subsystemNqn,
        DhchapKey hostKey,
        @Nullable DhchapKey controllerKey) {}
