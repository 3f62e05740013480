package io.nvmeof.rdma.cm;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.verbs.RdmaDevice;
import io.nvmeof.rdma.wire.Psn;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** What the connections of one manager share: the way out, fresh identifiers, and the tables that find them. */
final class Switchboard {
    /** A number that is unique only at one peer. */
    private record PeerNumber(Gid remote, int number) {}

    private final Map<Integer, Connection> byLocalId = new LinkedHashMap<>();
    private final Map<PeerNumber, Connection> byRemoteId = new HashMap<>();
    private final Map<PeerNumber, Connection> byRemoteQueuePair = new HashMap<>();
    private final RdmaDevice device;
    private final RandomGenerator random;
    private final IntSupplier startingPsns;

    /** Differs between runs: a Linux host takes a known GUID and queue pair number for a stale connection. */
    private final long adapterGuid;

    private int lastId;

    Switchboard(RdmaDevice device, RandomGenerator random, IntSupplier startingPsns) {
        this.device = device;
        this.random = random;
        this.startingPsns = startingPsns;
        adapterGuid = random.nextLong();
        lastId = random.nextInt();
    }

    Loop loop() {
        return device.loop();
    }

    long adapterGuid() {
        return adapterGuid;
    }

    long newTransaction() {
        return random.nextLong();
    }

    int newStartingPsn() {
        return Psn.of(startingPsns.getAsInt());
    }

    /** IDs count up, which spreads one peer's connections evenly over a listener's shards. */
    int newLocalId() {
        do {
            lastId++;
        } while (lastId == 0 || byLocalId.containsKey(lastId));
        return lastId;
    }

    void send(Route route, Mad mad) {
        device.managementPort().send(route.local(), route.remote(), mad.bytes());
        loop().wakeup();
    }

    void add(Connection connection) {
        byLocalId.put(connection.localId(), connection);
    }

    /** Makes a connection findable by the peer's numbers, once they are known. */
    void addPeerNumbers(Connection connection) {
        byRemoteId.put(new PeerNumber(connection.remoteAddress(), connection.remoteId()), connection);
        byRemoteQueuePair.put(new PeerNumber(connection.remoteAddress(), connection.remoteQueuePair()), connection);
    }

    void remove(Connection connection) {
        byLocalId.remove(connection.localId(), connection);
        byRemoteId.remove(new PeerNumber(connection.remoteAddress(), connection.remoteId()), connection);
        byRemoteQueuePair.remove(new PeerNumber(connection.remoteAddress(), connection.remoteQueuePair()), connection);
    }

    /** The connection that a message from this address is about. Nobody can speak for another's connection. */
    @Nullable
    Connection find(Gid remote, Mad mad) {
        if (mad.attribute() == Mad.REQUEST || mad.receiverId() == 0) {
            return byRemoteId.get(new PeerNumber(remote, mad.senderId()));
        }
        Connection connection = byLocalId.get(mad.receiverId());
        return connection != null && connection.isWith(remote, mad.senderId()) ? connection : null;
    }

    @Nullable
    Connection findByQueuePair(Gid remote, int remoteQueuePair) {
        return byRemoteQueuePair.get(new PeerNumber(remote, remoteQueuePair));
    }

    List<Connection> connections() {
        return new ArrayList<>(byLocalId.values());
    }

    int connectionCount() {
        return byLocalId.size();
    }
}
