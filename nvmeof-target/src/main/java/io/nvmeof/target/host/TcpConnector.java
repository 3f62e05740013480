package io.nvmeof.target.host;

import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.rdma.loop.Task;
import java.io.IOException;
import java.util.ArrayDeque;

/** The TCP links of one loop. At the end of a turn it flushes those that wrote during it, and looks at no others. */
final class TcpConnector implements QueueLink.Connector, Task {
    private final Loop loop;
    private final ArrayDeque<TcpLink> unflushed = new ArrayDeque<>();
    private boolean added;

    TcpConnector(Loop loop) {
        this.loop = loop;
    }

    @Override
    public QueueLink open(QueueLink.Spec spec, QueueLink.Listener listener) throws IOException {
        if (!(loop instanceof Reactor reactor)) {
            throw new IOException("TCP does not run in virtual time");
        }
        if (!added) {
            added = true;
            loop.add(this);
        }
        return TcpLink.connect(reactor, this, spec, listener);
    }

    @Override
    public void close() {
        if (added) {
            loop.remove(this);
        }
    }

    @Override
    public int poll(long nowNs) {
        return 0;
    }

    @Override
    public int flush(long nowNs) {
        int count = unflushed.size();
        for (int i = 0; i < count; i++) {
            unflushed.remove().flush();
        }
        return count;
    }

    void flushThisTurn(TcpLink link) {
        unflushed.add(link);
    }
}
