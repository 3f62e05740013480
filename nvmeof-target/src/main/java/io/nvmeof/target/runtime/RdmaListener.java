package io.nvmeof.target.runtime;

import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.engine.SoftDevice;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.loop.Reactor;
import io.nvmeof.target.core.Port;
import io.nvmeof.target.transport.rdma.RdmaBinding;
import java.util.ArrayList;
import java.util.List;

/** The RDMA ports of one address. They share UDP 4791, where each reactor has a link and a device of its own. */
final class RdmaListener implements Listener {
    private record Shard(Reactor reactor, ConnectionManager connections, RdmaBinding binding) {}

    private final List<Port> ports;
    private final List<Worker> workers;
    private final List<? extends Link> links;
    private final List<Shard> shards = new ArrayList<>();

    /** Takes one link for each worker. */
    RdmaListener(List<Port> ports, List<Worker> workers, List<? extends Link> links) {
        this.ports = ports;
        this.workers = workers;
        this.links = links;
    }

    @Override
    public List<Port> ports() {
        return ports;
    }

    @Override
    public void start() {
        for (int i = 0; i < workers.size(); i++) {
            Worker worker = workers.get(i);
            Link link = links.get(i);
            shards.add(worker.reactor().call(() -> startShard(worker, link)));
        }
    }

    @Override
    public void stop() {
        shards.forEach(shard -> shard.reactor().await(shard.binding()::stopListening));
    }

    @Override
    public void close() {
        for (Shard shard : shards) {
            shard.reactor().await(() -> {
                shard.connections().close();
                shard.connections().device().close();
            });
        }
        links.subList(shards.size(), links.size()).forEach(Link::close);
    }

    private Shard startShard(Worker worker, Link link) {
        ConnectionManager connections = new ConnectionManager(SoftDevice.open(worker.reactor(), link));
        RdmaBinding binding = new RdmaBinding(worker.processor(), connections);
        ports.forEach(binding::listen);
        return new Shard(worker.reactor(), connections, binding);
    }
}
