package io.nvmeof.rdma.fabric;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.fabric.topology.Qos;
import io.nvmeof.rdma.fabric.topology.SwitchSpec;
import io.nvmeof.rdma.fabric.topology.Topology;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.cable.Cable;
import io.nvmeof.rdma.link.cable.CableSpec;
import io.nvmeof.rdma.link.cable.Framing;
import io.nvmeof.rdma.link.cable.PacketPool;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.VirtualTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** A {@link Topology} that runs in virtual time. The same seed gives the same run. */
public final class Fabric {
    /** The most memory for frames under way. */
    private static final long POOL_BYTES = 256 << 20;

    /** Where a device plugs in: its link, and the loop to run on. */
    public record Attachment(Loop loop, Link link) {}

    /** The sending side of one end of a cable. */
    public record CableEnd(String from, String to, CableSpec cable, Meter meter) {}

    private final PacketPool pool = new PacketPool(POOL_BYTES);
    private final Map<String, FabricNode> nodes = new HashMap<>();
    private final Map<Topology.Span, Cable> cables = new HashMap<>();
    private final List<CableEnd> cableEnds = new ArrayList<>();
    private final VirtualTime time;
    private final Topology topology;
    private final Routing routing;
    private final Zoning zoning;

    public Fabric(VirtualTime time, Topology topology, long seed) {
        this.time = time;
        this.topology = topology;
        zoning = new Zoning(time.agenda(), topology);
        SplittableRandom random = new SplittableRandom(seed);
        for (Topology.Span span : topology.spans()) {
            if (cables.put(span, new Cable(span.cable(), random.split())) != null) {
                throw new IllegalArgumentException("two cables join " + span.first() + " and " + span.second());
            }
        }
        topology.adapters().forEach(this::addAdapter);
        routing = new Routing(time, topology);
        for (String name : topology.switches().keySet()) {
            nodes.put(
                    name,
                    new Switch(
                            zoning.agendaOf(name), pool, topology, name, cablesAt(name), routing, random.nextLong()));
        }
        for (Topology.Span span : topology.spans()) {
            connect(span, span.first(), span.second());
            connect(span, span.second(), span.first());
        }
    }

    public Attachment attachment(String adapter) {
        Nic nic = nic(adapter);
        return new Attachment(nic.loop(), nic);
    }

    /** Starts or ends a pause storm from an adapter. */
    public void setStorming(String adapter, boolean storming) {
        nic(adapter).setStorming(storming);
    }

    /** Takes one of the topology's cables down, or lets it come up again. */
    public void setDown(Topology.Span span, boolean down) {
        requireNonNull(cables.get(span)).setDown(down);
        routing.setDown(span, down);
    }

    public boolean isStorming(String adapter) {
        return nic(adapter).isStorming();
    }

    /** False during a flap too. */
    public boolean isUp(Topology.Span span) {
        return requireNonNull(cables.get(span)).isUp(time.nowNs());
    }

    Nic nic(String adapter) {
        if (nodes.get(adapter) instanceof Nic nic) {
            return nic;
        }
        throw new IllegalArgumentException("there is no adapter called " + adapter);
    }

    /** Both directions of each cable, in the topology's order. */
    public List<CableEnd> cableEnds() {
        return Collections.unmodifiableList(cableEnds);
    }

    /** How often a packet has crossed a cable. */
    public long packetHops() {
        return cableEnds.stream().mapToLong(end -> end.meter().frames()).sum();
    }

    /** Cables are faultless until this call, and the times of their faults count from it. */
    public void startFaults() {
        cables.values().forEach(cable -> cable.startFaults(time.nowNs()));
        routing.startFaults();
    }

    /** From now on the data of RDMA WRITEs and READs arrives as zeros. Carrying it would take much of a run's time. */
    public void blankBulkData() {
        pool.blankBulkData();
    }

    /** Adapters come first, so the number of nodes so far is this one's index. */
    private void addAdapter(String name, Framing framing) {
        SwitchSpec neighbour =
                topology.switches().get(topology.spansAt(name).getFirst().otherEnd(name));
        Qos qos = neighbour == null ? Qos.DEFAULT : neighbour.portTo(name).qos();
        nodes.put(
                name,
                new Nic(
                        time,
                        zoning.agendaOf(name),
                        pool,
                        nodes.size(),
                        framing,
                        cablesAt(name).getFirst(),
                        qos));
    }

    private List<Cable> cablesAt(String node) {
        return topology.spansAt(node).stream()
                .map(span -> requireNonNull(cables.get(span)))
                .toList();
    }

    private void connect(Topology.Span span, String from, String to) {
        EgressPort sender =
                requireNonNull(nodes.get(from)).port(topology.spansAt(from).indexOf(span));
        FabricNode receiver = requireNonNull(nodes.get(to));
        int portIndex = topology.spansAt(to).indexOf(span);
        sender.leadTo(receiver.port(portIndex), packet -> {
            if (packet.pfcPriorities == 0) {
                receiver.receive(portIndex, packet);
            } else {
                receiver.port(portIndex).obey(packet);
            }
        });
        cableEnds.add(new CableEnd(from, to, span.cable(), sender.meter()));
    }
}
