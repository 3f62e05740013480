package io.nvmeof.rdma.fabric;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.fabric.topology.PortSpec;
import io.nvmeof.rdma.fabric.topology.SwitchSpec;
import io.nvmeof.rdma.fabric.topology.Topology;
import io.nvmeof.rdma.link.cable.Cable;
import io.nvmeof.rdma.link.cable.DropCause;
import io.nvmeof.rdma.link.cable.Packet;
import io.nvmeof.rdma.link.cable.PacketPool;
import io.nvmeof.rdma.loop.Agenda;
import io.nvmeof.rdma.wire.Ethernet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sorts what arrives into priorities, finds it a port and room in the buffer, or drops it. */
final class Switch implements FabricNode, EgressPort.Owner {

    private final Agenda agenda;
    private final boolean router;
    private final SharedBuffer shared;
    private final EgressPort[] ports;

    /** For each port and priority. Those that are lossy have none. */
    private final @Nullable IngressAccount[] accounts;

    private final Routing routing;
    private final Balancer balancer;
    private final int nodeIndex;

    /** There is a cable for each of the node's spans in the topology. */
    Switch(
            Agenda agenda,
            PacketPool pool,
            Topology topology,
            String name,
            List<Cable> cables,
            Routing routing,
            long seed) {
        this.agenda = agenda;
        this.routing = routing;
        SwitchSpec spec = requireNonNull(topology.switches().get(name));
        router = spec.router();
        nodeIndex = topology.indexOf(name);
        balancer = new Balancer(spec.balancing(), seed);
        shared = new SharedBuffer(Math.max(0, spec.bufferBytes() - topology.reservedBytes(name)));
        ports = new EgressPort[cables.size()];
        accounts = new IngressAccount[ports.length * Ethernet.PRIORITIES];
        for (int index = 0; index < ports.length; index++) {
            PortSpec port = topology.portOf(name, topology.spansAt(name).get(index));
            ports[index] = new EgressPort(agenda, pool, cables.get(index), port, this);
            for (int priority = 0; priority < Ethernet.PRIORITIES; priority++) {
                if (Ethernet.includes(port.pfc().priorities(), priority)) {
                    accounts[index * Ethernet.PRIORITIES + priority] =
                            new IngressAccount(agenda, ports[index], priority, port.pfc(), shared);
                }
            }
        }
    }

    @Override
    public EgressPort port(int index) {
        return ports[index];
    }

    @Override
    public void receive(int portIndex, Packet packet) {
        if (router && !packet.framing.routable()) {
            ports[portIndex].drop(packet, DropCause.NOT_ROUTABLE);
            return;
        }
        EgressPort egress = route(packet);
        if (egress == null) {
            ports[portIndex].drop(packet, DropCause.NO_ROUTE);
            return;
        }
        packet.ingressPort = portIndex;
        packet.priority = ports[portIndex]
                .spec()
                .qos()
                .priorityOf(packet.framing, packet.frame().trafficClass());
        IngressAccount account = accountOf(packet);
        if (account != null ? account.tryAdmit(packet.frameBytes) : tryAdmitLossy(packet, egress)) {
            egress.offer(packet);
        } else {
            egress.drop(packet, account != null ? DropCause.HEADROOM_FULL : DropCause.BUFFER_FULL);
        }
    }

    @Override
    public void onDequeue(Packet packet) {
        IngressAccount account = accountOf(packet);
        if (account != null) {
            account.release(packet.frameBytes);
        } else {
            shared.give(packet.frameBytes);
        }
    }

    private @Nullable IngressAccount accountOf(Packet packet) {
        return accounts[packet.ingressPort * Ethernet.PRIORITIES + packet.priority];
    }

    private boolean tryAdmitLossy(Packet packet, EgressPort egress) {
        return egress.queuedBytes(packet.priority) < egress.spec().alpha() * shared.freeBytes()
                && shared.tryTake(packet.frameBytes);
    }

    /** While the chosen port is down a frame takes the next, and if all are down it is lost. */
    private @Nullable EgressPort route(Packet packet) {
        int adapter = packet.destination;
        int[] choices = routing.ports(nodeIndex, adapter);
        if (choices.length == 0) {
            return null;
        }
        if (choices.length == 1) {
            return ports[choices[0]];
        }
        int first = Math.floorMod(balancer.numberFor(packet.routeHash, agenda.nowNs()), choices.length);
        for (int step = 0; step < choices.length; step++) {
            EgressPort port = ports[choices[(first + step) % choices.length]];
            if (port.cable().isUp(agenda.nowNs())) {
                return port;
            }
        }
        return ports[choices[first]];
    }
}
