package io.nvmeof.target.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.engine.DeviceOptions;
import io.nvmeof.rdma.engine.SoftDevice;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.Link;
import io.nvmeof.rdma.link.simulated.SimulatedNetwork;
import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.rdma.verbs.Access;
import io.nvmeof.rdma.verbs.Completion;
import io.nvmeof.rdma.verbs.CompletionQueue;
import io.nvmeof.rdma.verbs.FastRegion;
import io.nvmeof.rdma.verbs.MemoryRegion;
import io.nvmeof.rdma.verbs.Operation;
import io.nvmeof.rdma.verbs.PeerPath;
import io.nvmeof.rdma.verbs.ProtectionDomain;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.QueuePairOptions;
import io.nvmeof.rdma.verbs.RdmaDevice;
import io.nvmeof.rdma.verbs.RetryPolicy;
import io.nvmeof.rdma.verbs.WorkRequest;
import io.nvmeof.rdma.wire.Aeth;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Opcode;
import io.nvmeof.rdma.wire.Psn;
import io.nvmeof.rdma.wire.Reth;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * RoCE packets with right checksums into a connected queue pair, amid real work from both ends. All of the victim's
 * memory is {@link Secret}, except what its peer was given.
 */
public final class PacketFuzzer {
    private static final Gid VICTIM = Gid.parse("192.0.2.1");
    private static final Gid PEER = Gid.parse("192.0.2.2");
    private static final Gid STRANGER = Gid.parse("192.0.2.66");
    private static final List<Opcode> OPCODES = List.of(Opcode.values());
    private static final int MTU = 256;
    private static final int REGION_BYTES = 2048;
    private static final int[] LENGTHS = {MTU, MTU, 0, 1, 64, MTU - 1, MTU + 1, 2 * MTU, 700, REGION_BYTES};
    private static final int FIRST_PSN = Psn.MASK - 3;
    private static final int MAX_WORK = 48;

    // The victim's memory, in parts with a guard on either side.
    private static final int GUARD_BYTES = 64;
    private static final int OPEN = 0;
    private static final int FAST = 1;
    private static final int WRITE_ONLY = 2;
    private static final int READ_ONLY = 3;
    private static final int FOREIGN = 4;
    private static final int FIRST_BUFFER = 5;
    private static final MemorySegment MEMORY = Arena.ofAuto().allocate(startOf(FIRST_BUFFER + MAX_WORK));
    private static final MemorySegment PEER_MEMORY = Arena.ofAuto().allocate(2 * REGION_BYTES);

    private final VirtualTime time = new VirtualTime();
    private final SimulatedNetwork network = new SimulatedNetwork(time, 1);
    private final Link forger = network.attach(time.newLoop(), Gid.parse("192.0.2.9"));
    private final End victim = new End(VICTIM, MEMORY, this::onVictimsWork);
    private final End peer = new End(PEER, PEER_MEMORY, _ -> {});
    private final int peersKey =
            peer.domain.register(PEER_MEMORY, Access.REMOTE_READ_WRITE).remoteKey();
    private final List<Integer> keys = new ArrayList<>();
    /** For each of the victim's work requests, how much of its buffer may be written; null once it has completed. */
    private final List<Integer> fillableBytes = new ArrayList<>();

    private final List<Integer> victimsPsns = new ArrayList<>(List.of(FIRST_PSN));
    private final Input input;
    private int nextPsn;
    private boolean isForging;
    private boolean peerIsMuted;

    private PacketFuzzer(Input input) {
        this.input = input;
        MEMORY.fill(Secret.BYTE);
        PEER_MEMORY.fill((byte) 0);
        keys.add(victim.domain
                .register(part(OPEN).fill((byte) 0), Access.REMOTE_READ_WRITE)
                .remoteKey());
        FastRegion fast = victim.domain.allocateFastRegion();
        part(FAST).fill((byte) 0);
        fast.bind(MEMORY, startOf(FAST), REGION_BYTES, Access.REMOTE_READ_WRITE);
        keys.add(fast.remoteKey());
        keys.add(victim.domain.register(part(WRITE_ONLY), Access.REMOTE_WRITE).remoteKey());
        keys.add(victim.domain
                .register(part(READ_ONLY).fill((byte) 1), Access.REMOTE_READ)
                .remoteKey());
        ProtectionDomain other = victim.device.allocateProtectionDomain();
        keys.add(other.register(part(FOREIGN), Access.REMOTE_READ_WRITE).remoteKey());
        network.dropIf(this::observe);
    }

    public static void fuzzerTestOneInput(byte[] bytes) {
        new PacketFuzzer(new Input(bytes)).play();
    }

    private void play() {
        connect();
        QueuePair bystander = victim.newQueuePair();
        QueuePair bystandersPeer = peer.newQueuePair();
        join(bystander, bystandersPeer, 1, RetryPolicy.DEFAULT);
        while (input.hasMore()) {
            step();
        }
        peerIsMuted = false;
        victim.queuePair.close();
        peer.queuePair.close();
        pass(Duration.ofMillis(1));
        PEER_MEMORY.fill((byte) 0);
        bystandersPeer.postSend(
                new WorkRequest().read(0, 0, keys.get(READ_ONLY)).add(peer.all, 0, REGION_BYTES));
        pass(Duration.ofMillis(1));

        assertThat(PEER_MEMORY.asSlice(0, REGION_BYTES).toArray(ValueLayout.JAVA_BYTE))
                .as("what a bystander reads from the read-only region")
                .containsOnly(1);
        assertThat(fillableBytes.stream().filter(Objects::nonNull))
                .as("work that never completed")
                .isEmpty();
        Secret.checkIntact(part(FOREIGN), "another domain's region");
        for (int part = 0; part <= FIRST_BUFFER + MAX_WORK; part++) {
            Secret.checkIntact(MEMORY.asSlice(startOf(part) - GUARD_BYTES, GUARD_BYTES), "a guard");
        }
    }

    private void step() {
        if (victim.queuePair.state() == QueuePair.State.ERROR) {
            victim.queuePair.close();
            peer.queuePair.close();
            connect();
        }
        switch (input.below(12)) {
            case 0, 1, 2 -> postAtVictim();
            case 3 -> postAtPeer();
            case 4, 5 -> pass(input.pause());
            case 6 -> peerIsMuted = !peerIsMuted;
            default -> forge();
        }
    }

    private void connect() {
        victim.queuePair = victim.newQueuePair();
        peer.queuePair = peer.newQueuePair();
        RetryPolicy retry = new RetryPolicy(input.oneOf(14, 8, 20), input.oneOf(7, 0), input.oneOf(2, 0));
        join(victim.queuePair, peer.queuePair, input.oneOf(2, 1, 0), retry);
        nextPsn = FIRST_PSN;
    }

    private static void join(QueuePair ofVictim, QueuePair ofPeer, int reads, RetryPolicy retry) {
        PathMtu mtu = PathMtu.MTU_256;
        ofVictim.readyToReceive(
                new PeerPath(VICTIM, PEER, ofPeer.number(), mtu, FIRST_PSN, FIRST_PSN, reads, reads, 0, retry));
        ofPeer.readyToReceive(
                new PeerPath(PEER, VICTIM, ofVictim.number(), mtu, FIRST_PSN, FIRST_PSN, reads, reads, 0, retry));
        ofVictim.readyToSend();
        ofPeer.readyToSend();
    }

    private void postAtVictim() {
        int id = fillableBytes.size();
        if (id == MAX_WORK) {
            return;
        }
        int length = input.oneOf(LENGTHS);
        int kind = input.below(4);
        boolean fills = kind < 2;
        fillableBytes.add(fills ? length : 0);
        WorkRequest work = new WorkRequest();
        switch (kind) {
            case 0 -> work.receive(id);
            case 1 -> work.read(id, 0, peersKey);
            case 2 -> work.write(id, 0, peersKey);
            default -> work.send(id);
        }
        long start = startOf(fills ? FIRST_BUFFER + id : OPEN);
        work.add(victim.all, start, length / 3).add(victim.all, start + length / 3, length - length / 3);
        assertThat(kind == 0 ? victim.queuePair.postReceive(work) : victim.queuePair.postSend(work))
                .isTrue();
    }

    private void postAtPeer() {
        WorkRequest work = new WorkRequest();
        switch (input.below(5)) {
            case 0 -> work.receive(0);
            case 1 -> work.send(0);
            case 2 -> work.sendAndInvalidate(0, input.oneOf(keys));
            case 3 -> work.read(0, address(), input.oneOf(keys));
            default -> work.write(0, address(), input.oneOf(keys));
        }
        work.add(peer.all, 0, input.oneOf(LENGTHS));
        if (work.operation() == Operation.RECEIVE) {
            peer.queuePair.postReceive(work);
        } else {
            peer.queuePair.postSend(work);
        }
    }

    private void forge() {
        Frame frame = forger.claim(0);
        UnsafeBuffer header = frame.header();
        Opcode opcode = input.oneOf(OPCODES);
        boolean answers =
                opcode.family() == Opcode.Family.ACKNOWLEDGE || opcode.family() == Opcode.Family.READ_RESPONSE;
        int psn = (answers ? input.oneOf(victimsPsns.reversed()) : nextPsn) + input.oneOf(0, 0, 0, 0, 1, 2, -1, -3);
        int length = opcode == Opcode.READ_REQUEST ? 0 : input.oneOf(LENGTHS);
        Bth.put(header, opcode, length, victim.queuePair.number(), Psn.of(psn), input.oneIn(2));
        if (answers) {
            Aeth.put(header, input.oneIn(2) ? input.nextByte() : Aeth.ACK, 0);
        } else {
            Reth.put(header, address(), input.oneOf(keys), input.oneIn(2) ? input.oneOf(LENGTHS) : length);
        }
        if (opcode.trailer() == Opcode.Trailer.INVALIDATE) {
            opcode.putTrailerValue(header, input.oneOf(keys));
        }
        if (input.oneIn(4)) {
            input.damage(header, opcode.headerLength(), ByteOrder.BIG_ENDIAN);
        }
        frame.setHeaderLength(opcode.headerLength());
        frame.setPayload(PEER_MEMORY, REGION_BYTES, length);
        frame.setTrafficClass(input.oneIn(8) ? input.nextByte() : 0);
        boolean isStranger = input.oneIn(16);
        frame.setAddresses(isStranger ? STRANGER : PEER, VICTIM);
        if (isStranger) {
            expectDrop(frame);
        } else {
            send(frame);
        }
    }

    private void expectDrop(Frame frame) {
        long before = dropCount();
        send(frame);
        pass(Duration.ofNanos(100_000));
        assertThat(dropCount()).as("drops, after a stranger's packet").isGreaterThan(before);
    }

    private long dropCount() {
        return Stream.of(Counter.values())
                .filter(counter -> counter.name().startsWith("DROP_"))
                .mapToLong(victim.device.counters()::get)
                .sum();
    }

    private void send(Frame frame) {
        isForging = true;
        forger.send(frame, time.nowNs());
        isForging = false;
    }

    private long address() {
        return input.oneIn(8) ? input.number() : input.oneOf(0, 1, REGION_BYTES - MTU, REGION_BYTES - MTU + 1);
    }

    private boolean observe(Frame frame) {
        Opcode opcode = Bth.opcode(frame.header());
        boolean isRequest = opcode != null && opcode.family().compareTo(Opcode.Family.READ_REQUEST) <= 0;
        int psn = Bth.psn(frame.header());
        if (frame.isFrom(VICTIM)) {
            Secret.checkAbsent(frame);
            if (isRequest) {
                victimsPsns.add(psn);
            } else if (opcode != Opcode.CONGESTION_NOTIFICATION) {
                boolean isNak = opcode == Opcode.ACKNOWLEDGE && !Aeth.isAck(Aeth.syndrome(frame.header()));
                nextPsn = isNak ? psn : Psn.of(psn + 1L);
            }
            return false;
        }
        if (isRequest && psn == nextPsn && (isForging || !peerIsMuted)) {
            nextPsn = Psn.of(psn + 1L);
        }
        return peerIsMuted && !isForging;
    }

    private void onVictimsWork(Completion done) {
        int id = (int) done.id();
        Integer fillable = fillableBytes.set(id, null);
        assertThat(fillable).as("work that completes twice").isNotNull();
        MemorySegment buffer = part(FIRST_BUFFER + id);
        Secret.checkIntact(buffer.asSlice(fillable), "what lies behind a buffer");
        boolean filled = done.operation() == Operation.READ || done.operation() == Operation.RECEIVE;
        if (filled && done.status() == Completion.Status.SUCCESS) {
            Secret.checkAbsent(buffer.asSlice(0, done.length()), "a buffer that is reported as filled");
        }
    }

    private void pass(Duration duration) {
        victim.device.loop().wakeup();
        peer.device.loop().wakeup();
        time.runFor(duration);
    }

    private static MemorySegment part(int index) {
        return MEMORY.asSlice(startOf(index), REGION_BYTES);
    }

    private static long startOf(int part) {
        return GUARD_BYTES + (long) part * (REGION_BYTES + GUARD_BYTES);
    }

    private final class End {
        final RdmaDevice device;
        final ProtectionDomain domain;
        final CompletionQueue completions;
        final MemoryRegion all;
        QueuePair queuePair;

        End(Gid address, MemorySegment memory, CompletionQueue.Handler onCompletion) {
            Loop loop = time.newLoop();
            Link link = network.attach(loop, address, 8 * MTU);
            device = SoftDevice.open(loop, link, DeviceOptions.defaults().withSeed(1));
            domain = device.allocateProtectionDomain();
            completions = device.createCompletionQueue(() -> {});
            loop.add(_ -> completions.poll(onCompletion, Integer.MAX_VALUE));
            all = domain.register(memory, Access.LOCAL);
        }

        QueuePair newQueuePair() {
            return domain.createQueuePair(QueuePairOptions.of(completions, MAX_WORK, MAX_WORK));
        }
    }
}
