package io.nvmeof.target.server.subsystem;

import io.nvmeof.target.server.model.SubsystemConfig;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A subsystem's namespaces by their IDs, which are unsigned and may lie far apart. Immutable. */
final class NamespaceTable {
    static final NamespaceTable EMPTY = new NamespaceTable(Stream.of());

    private final List<Namespace> inOrder;

    /** Every command looks its namespace up, so the usual IDs are plain indexes. */
    private final @Nullable Namespace[] byLowId;

    private final Int2ObjectHashMap<Namespace> byHighId = new Int2ObjectHashMap<>();

    private NamespaceTable(Stream<Namespace> namespaces) {
        inOrder = namespaces
                .sorted(Comparator.comparing(Namespace::id, Integer::compareUnsigned))
                .toList();
        int highestLowId = inOrder.stream()
                .mapToInt(Namespace::id)
                .filter(id -> id > 0 && id <= SubsystemConfig.MAX_NAMESPACES)
                .max()
                .orElse(0);
        byLowId = new Namespace[highestLowId + 1];
        for (Namespace namespace : inOrder) {
            if (isLow(namespace.id())) {
                byLowId[namespace.id()] = namespace;
            } else {
                byHighId.put(namespace.id(), namespace);
            }
        }
    }

    @Nullable
    Namespace find(int nsid) {
        return isLow(nsid) ? byLowId[nsid] : byHighId.get(nsid);
    }

    List<Namespace> inOrder() {
        return inOrder;
    }

    NamespaceTable plus(Namespace added) {
        return new NamespaceTable(Stream.concat(inOrder.stream(), Stream.of(added)));
    }

    NamespaceTable minus(int nsid) {
        return new NamespaceTable(inOrder.stream().filter(namespace -> namespace.id() != nsid));
    }

    private boolean isLow(int nsid) {
        return nsid >= 0 && nsid < byLowId.length;
    }
}
