package io.nvmeof.rdma.fabric;

import io.nvmeof.rdma.fabric.topology.Pfc;
import io.nvmeof.rdma.fabric.topology.Routes;
import io.nvmeof.rdma.fabric.topology.SwitchSpec;
import io.nvmeof.rdma.link.cable.Cable;
import io.nvmeof.rdma.link.cable.DropCause;
import io.nvmeof.rdma.link.cable.Packet;
import io.nvmeof.rdma.link.cable.PacketPool;
import io.nvmeof.rdma.loop.Agenda;
import io.nvmeof.rdma.wire.Ethernet;
import java.util.Arrays;
import java.util.List;
import org.agrona.collections.Hashing;
import org.jspecify.annotations.Nullable;

/** Sorts what arrives into priorities, finds it a port and room in the buffer, or drops it. */
final class Switch implements FabricNode, EgressPort.Owner {
    private static final long GOLDEN_RATIO = 0x9E37_79B9_7F4A_7C15L;

    private final Agenda agenda;
    private final SwitchSpec spec;
    private final SharedBuffer shared;
    private final EgressPort[] ports;
    private final IngressAccount[][] accounts;

    private final Routes routes;
    private final int nodeIndex;

    /** Without it, every tier of switches would make the same choice. */
    private final long hashSalt;

    Switch(
            Agenda agenda,
            PacketPool pool,
            SwitchSpec spec,
            List<Cable> cables,
            Routes routes,
            int nodeIndex,
            long hashSalt) {
        this.agenda = agenda;
        this.spec = spec;
        this.routes = routes;
        this.nodeIndex = nodeIndex;
        this.hashSalt = hashSalt;
        Pfc pfc = spec.pfc();
        long reservedBytes = cables.stream()
                .mapToLong(cable -> pfc.reservedBytesFor(cable.spec()))
                .sum();
        shared = new SharedBuffer(Math.max(0, spec.bufferBytes() - reservedBytes));
        EgressPort.Policy policy = new EgressPort.Policy(spec.qos(), pfc, spec.ecn());
        ports = cables.stream()
                .map(cable -> new EgressPort(agenda, pool, cable, policy, this))
                .toArray(EgressPort[]::new);
        accounts = new IngressAccount[ports.length][Ethernet.PRIORITIES];
        for (int index = 0; index < ports.length; index++) {
            EgressPort port = ports[index];
            Arrays.setAll(accounts[index], priority -> new IngressAccount(agenda, port, priority, pfc, shared));
        }
    }

    @Override
    public EgressPort port(int index) {
        return ports[index];
    }

    @Override
    public void receive(int portIndex, Packet packet) {
        if (spec.router() && !packet.framing.routable()) {
            ports[portIndex].drop(packet, DropCause.NOT_ROUTABLE);
            return;
        }
        EgressPort egress = route(packet);
        if (egress == null) {
            ports[portIndex].drop(packet, DropCause.NO_ROUTE);
            return;
        }
        packet.ingressPort = portIndex;
        packet.priority = spec.qos().priorityOf(packet.framing, packet.frame().trafficClass());
        boolean lossless = isLossless(packet);
        if (lossless ? accountOf(packet).tryAdmit(packet.frameBytes) : tryAdmitLossy(packet, egress)) {
            egress.offer(packet);
        } else {
            egress.drop(packet, lossless ? DropCause.HEADROOM_FULL : DropCause.BUFFER_FULL);
        }
    }

    @Override
    public void onDequeue(Packet packet) {
        if (isLossless(packet)) {
            accountOf(packet).release(packet.frameBytes);
        } else {
            shared.give(packet.frameBytes);
        }
    }

    private boolean isLossless(Packet packet) {
        return Ethernet.includes(spec.pfc().priorities(), packet.priority);
    }

    private IngressAccount accountOf(Packet packet) {
        return accounts[packet.ingressPort][packet.priority];
    }

    private boolean tryAdmitLossy(Packet packet, EgressPort egress) {
        return egress.queuedBytes(packet.priority) < spec.alpha() * shared.freeBytes()
                && shared.tryTake(packet.frameBytes);
    }

    /** A flow keeps to one port. While that is down it takes the next, and if all are down its frames are lost. */
    private @Nullable EgressPort route(Packet packet) {
        int adapter = packet.destination;
        int[] choices = routes.ports(nodeIndex, adapter);
        if (choices.length == 0) {
            return null;
        }
        if (choices.length == 1) {
            return ports[choices[0]];
        }
        int first = Math.floorMod(Hashing.hash(packet.routeHash * GOLDEN_RATIO + hashSalt), choices.length);
        for (int step = 0; step < choices.length; step++) {
            EgressPort port = ports[choices[(first + step) % choices.length]];
            if (port.cable().isUp(agenda.nowNs())) {
                return port;
            }
        }
        return ports[choices[first]];
    }
}
