package io.nvmeof.target.app.runtime;

import io.nvmeof.target.app.config.TargetConfig;
import io.nvmeof.target.server.model.NamespaceConfig;
import io.nvmeof.target.server.model.SubsystemConfig;
import java.util.LinkedHashMap;
import java.util.Map;

/** A namespace, by its place in the model. */
record Place(String nqn, int nsid) {
    static Map<Place, NamespaceConfig> allIn(TargetConfig config) {
        Map<Place, NamespaceConfig> namespaces = new LinkedHashMap<>();
        for (SubsystemConfig subsystem : config.subsystems()) {
            subsystem.namespaces().forEach(each -> namespaces.put(new Place(subsystem.nqn(), each.nsid()), each));
        }
        return namespaces;
    }

    @Override
    public String toString() {
        String owner = nqn.equals(SubsystemConfig.NAMED_BY_IMAGE) ? "" : " of " + nqn;
        return "namespace " + Integer.toUnsignedString(nsid) + owner;
    }
}
