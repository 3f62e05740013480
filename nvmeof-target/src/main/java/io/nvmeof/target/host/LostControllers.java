package io.nvmeof.target.host;

import io.nvmeof.rdma.loop.Task;
import io.nvmeof.target.spec.ConnectData;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.Status;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Controllers that were lost with writes unanswered, and may yet carry them out. Their host makes no new controller
 * there until they are gone, or an old write could land on a newer one. Any thread may use it.
 */
final class LostControllers {
    /** Shared by the initiators on sockets, since a program may open a new one to repeat what failed. */
    static final LostControllers ON_SOCKETS = new LostControllers();

    /**
     * One of them.
     *
     * @param identity what a Connect to it must say
     * @param expiryNs when its keep-alive timer must have ended it, or {@link Task#NEVER} if it has none
     */
    record Lost(Endpoint endpoint, ConnectData identity, long expiryNs) {}

    private final Queue<Lost> lost = new ConcurrentLinkedQueue<>();

    /** Whether the answer to a Connect that named a controller says that there is none, or that it is another host's. */
    static boolean provesGone(Command connect) {
        return refusesField(connect, ConnectData.CONTROLLER_ID)
                || refusesField(connect, ConnectData.HOST_NQN)
                || refusesField(connect, ConnectData.HOST_ID);
    }

    static boolean refusesField(Command connect, int field) {
        return Status.code(connect.status()) == Status.CONNECT_INVALID_PARAMETERS
                && (int) connect.result() == ConnectData.invalidInData(field);
    }

    void add(Lost controller) {
        lost.add(controller);
    }

    void forget(Lost controller) {
        lost.remove(controller);
    }

    /** One that this host must still wait for. */
    Optional<Lost> find(Endpoint endpoint, String nqn, String hostNqn, long nowNs) {
        lost.removeIf(controller -> controller.expiryNs() <= nowNs);
        return lost.stream()
                .filter(controller -> controller.endpoint().equals(endpoint)
                        && controller.identity().subsystemNqn().equals(nqn)
                        && controller.identity().hostNqn().equals(hostNqn))
                .findFirst();
    }
}
