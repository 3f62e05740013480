package io.nvmeof.target.app.runtime;

import io.nvmeof.target.app.config.TargetConfig;
import io.nvmeof.target.server.model.NamespaceConfig;
import io.nvmeof.target.server.model.SubsystemConfig;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A namespace, by its place in the model. */
record Place(String nqn, int nsid) {
    static Map<Place, NamespaceConfig> allIn(TargetConfig config) {
        Map<Place, NamespaceConfig> namespaces = new LinkedHashMap<>();
        for (SubsystemConfig subsystem : config.subsystems()) {
            subsystem.namespaces().forEach(each -> namespaces.put(new Place(subsystem.nqn(), each.nsid()), each));
        }
        return namespaces;
    }

    /** Written out, like {@link #hashCode}, since generating them would take a tenth of a target's start. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Place place && nsid == place.nsid && nqn.equals(place.nqn);
    }

    @Override
    public int hashCode() {
        return 31 * nqn.hashCode() + nsid;
    }

    @Override
    public String toString() {
        String owner = nqn.equals(SubsystemConfig.NAMED_BY_IMAGE) ? "" : " of " + nqn;
        return "namespace " + Integer.toUnsignedString(nsid) + owner;
    }
}
