package io.nvmeof.target.control;

import io.nvmeof.target.core.CommandQueue;
import io.nvmeof.target.spec.ConnectData;
import io.nvmeof.target.spec.Nqn;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A named set of namespaces, and the controllers through which hosts use it. */
public final class Subsystem {
    /** The highest namespace ID. */
    public static final int MAX_NAMESPACES = 1024;

    private final String nqn;
    private final String serial;
    private final Map<Integer, Controller> controllers = new LinkedHashMap<>();

    /** Indexed by namespace ID. */
    private final @Nullable Namespace[] namespaces = new Namespace[MAX_NAMESPACES + 1];

    private int lastControllerId;

    public Subsystem(String nqn, String serial, List<Namespace> members) {
        this.nqn = Nqn.check(nqn);
        this.serial = serial;
        for (Namespace namespace : members) {
            namespaces[namespace.id()] = namespace;
        }
    }

    /** Whether an ID can name a namespace, now or later. */
    public static boolean isValidNamespaceId(int nsid) {
        return nsid >= 1 && nsid <= MAX_NAMESPACES;
    }

    public String nqn() {
        return nqn;
    }

    public String serial() {
        return serial;
    }

    public boolean isDiscovery() {
        return nqn.equals(Nqn.DISCOVERY);
    }

    /** Any thread may ask. */
    public @Nullable Namespace namespace(int nsid) {
        return isValidNamespaceId(nsid) ? namespaces[nsid] : null;
    }

    /** In the order of their IDs. */
    public List<Namespace> namespaces() {
        List<Namespace> present = new ArrayList<>();
        for (Namespace namespace : namespaces) {
            if (namespace != null) {
                present.add(namespace);
            }
        }
        return present;
    }

    public @Nullable Controller controller(int id) {
        return controllers.get(id);
    }

    /** Makes a controller, and starts its keep-alive timer. There are more IDs than the target takes queues. */
    public Controller createController(Registry registry, Host host, CommandQueue adminQueue, long keepAliveMs) {
        do {
            lastControllerId = lastControllerId % ConnectData.MAX_CONTROLLER_ID + 1;
        } while (controllers.containsKey(lastControllerId));
        Controller controller = new Controller(registry, this, lastControllerId, host, adminQueue);
        controllers.put(controller.id(), controller);
        controller.start(keepAliveMs);
        return controller;
    }

    void remove(Controller controller) {
        controllers.remove(controller.id());
    }
}
