package io.nvmeof.target.host;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Task;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.CompletionQueue;
import io.nvmeof.rdma.verbs.ProtectionDomain;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.QueuePairOptions;
import io.nvmeof.rdma.verbs.RdmaDevice;
import io.nvmeof.rdma.verbs.WorkRequest;
import java.io.IOException;
import java.net.Inet4Address;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The RDMA links of one device. They share one completion queue, so an idle link costs a turn nothing. */
final class RdmaConnector implements QueueLink.Connector, Task {
    private static final int COMPLETIONS_PER_TURN = 1024;

    private final ConnectionManager manager;
    private final Loop loop;
    private final Int2ObjectHashMap<RdmaLink> links = new Int2ObjectHashMap<>();
    private final CompletionQueue.Handler dispatch = this::dispatch;
    private final WorkRequest request = new WorkRequest();
    private @Nullable CompletionQueue completions;

    RdmaConnector(ConnectionManager manager) {
        this.manager = manager;
        loop = manager.device().loop();
    }

    @Override
    public QueueLink open(QueueLink.Spec spec, QueueLink.Listener listener) throws IOException {
        RdmaDevice device = manager.device();
        if (spec.endpoint().port() == 0) {
            throw new IOException("no target listens on port 0");
        }
        if (device.address().isIpv4() != spec.endpoint().address() instanceof Inet4Address) {
            throw new IOException("the local address, " + device.address() + ", is of another IP version");
        }
        if (completions == null) {
            completions = device.createCompletionQueue(loop::wakeup);
            loop.add(this);
        }
        // A domain for each link keeps one target's keys useless to any other.
        ProtectionDomain domain = device.allocateProtectionDomain();
        QueuePair queuePair;
        try {
            queuePair = domain.createQueuePair(QueuePairOptions.of(completions, 2 * spec.entries(), spec.entries()));
        } catch (IllegalStateException e) {
            throw new IOException(e.getMessage(), e);
        }
        RdmaLink link = new RdmaLink(this, domain, queuePair, spec, listener);
        links.put(queuePair.number(), link);
        link.connect(manager);
        return link;
    }

    @Override
    public void close() {
        if (completions != null) {
            loop.remove(this);
        }
    }

    @Override
    public int poll(long nowNs) {
        return requireNonNull(completions).poll(dispatch, COMPLETIONS_PER_TURN);
    }

    /** The one request that all links fill in and post. */
    WorkRequest request() {
        return request;
    }

    boolean isDirect() {
        return manager.device().isDirect();
    }

    void forget(QueuePair queuePair) {
        links.remove(queuePair.number());
    }

    private void dispatch(Completion completion) {
        RdmaLink link = links.get(completion.queuePair().number());
        if (link != null && link.owns(completion.queuePair())) {
            link.onCompletion(completion);
        }
    }
}
