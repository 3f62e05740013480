package io.nvmeof.target.server.model;

import io.nvmeof.target.spec.Nqn;
import io.nvmeof.target.spec.Printable;
import org.jspecify.annotations.Nullable;

/**
 * A host that a subsystem admits, and how it must prove who it is.
 *
 * @param hostKey the secret that the host must know, as {@code nvme gen-dhchap-key} prints it
 * @param controllerKey the secret with which the target proves itself in turn
 * @param hash the name of the hash to authenticate with
 * @param group the name of the Diffie-Hellman group
 */
public record HostRule(
        String nqn,
        @Nullable String hostKey,
        @Nullable String controllerKey,
        @Nullable String hash,
        @Nullable String group) {

    public HostRule {
        Nqn.check(nqn);
    }

    /** Admits the host on its word. */
    public static HostRule of(String nqn) {
        return new HostRule(nqn, null, null, null, null);
    }

    /** Leaves the secrets out. */
    @Override
    public String toString() {
        return Printable.of(nqn) + (hostKey == null ? "" : " (with a key)");
    }
}
