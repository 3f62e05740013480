package io.nvmeof.target.runtime;

import io.nvmeof.target.core.Port;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.TcpPdu;
import io.nvmeof.target.transport.tcp.TcpAcceptor;
import io.nvmeof.target.transport.tcp.TcpBinding;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The TCP ports, and the discovery port of each of their addresses. Connections go to the reactors in turn. */
final class TcpListener implements Listener {
    private static final Logger LOG = LoggerFactory.getLogger("nvmeof");

    private final ControlPlane control;
    private final List<Worker> workers;
    private final Map<Port, TcpAcceptor> acceptors = new LinkedHashMap<>();
    private final List<TcpBinding> bindings = new ArrayList<>();

    /** The first reactor's, which accepts for all. */
    private int nextBinding;

    private TcpListener(ControlPlane control, List<Worker> workers) {
        this.control = control;
        this.workers = workers;
    }

    /** Binds all the endpoints or none. The exception's message is for the user. */
    static TcpListener open(ControlPlane control, List<Worker> workers, List<Endpoint> endpoints) throws IOException {
        TcpListener listener = new TcpListener(control, workers);
        try {
            for (Endpoint endpoint : endpoints) {
                listener.bind(endpoint, false);
            }
        } catch (IOException | RuntimeException failure) {
            listener.close();
            throw failure;
        }
        // Whoever asks for any free port wants to run beside other targets, so takes no well-known one.
        endpoints.stream()
                .filter(endpoint -> endpoint.port() != 0)
                .map(endpoint -> endpoint.withPort(TcpPdu.DISCOVERY_PORT))
                .filter(discovery -> !endpoints.contains(discovery))
                .distinct()
                .forEach(listener::bindDiscovery);
        return listener;
    }

    @Override
    public List<Port> ports() {
        return List.copyOf(acceptors.keySet());
    }

    @Override
    public void start() {
        for (Worker worker : workers) {
            bindings.add(worker.reactor().call(() -> new TcpBinding(worker.reactor(), worker.processor())));
        }
        acceptors.forEach((port, acceptor) -> acceptor.start(port, this::nextBinding));
    }

    @Override
    public void stop() {
        acceptors.values().forEach(TcpAcceptor::close);
    }

    /** Connections close with their queues, so only the listening sockets can be left. */
    @Override
    public void close() {
        stop();
    }

    private void bind(Endpoint endpoint, boolean discoveryOnly) throws IOException {
        TcpAcceptor acceptor = TcpAcceptor.bind(workers.getFirst().reactor(), endpoint);
        acceptors.put(control.newPort(acceptor.endpoint(), discoveryOnly), acceptor);
    }

    private void bindDiscovery(Endpoint endpoint) {
        try {
            bind(endpoint, true);
        } catch (IOException taken) {
            LOG.info("{} is not free, so discovery on that address needs the data port's number", endpoint);
        }
    }

    private TcpBinding nextBinding() {
        nextBinding = (nextBinding + 1) % bindings.size();
        return bindings.get(nextBinding);
    }
}
