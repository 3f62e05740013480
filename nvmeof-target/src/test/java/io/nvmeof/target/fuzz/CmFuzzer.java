package io.nvmeof.target.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.cm.CloseReason;
import io.nvmeof.rdma.cm.ConnectOptions;
import io.nvmeof.rdma.cm.Connection;
import io.nvmeof.rdma.cm.ConnectionHandler;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.verbs.ManagementPort;
import io.nvmeof.rdma.verbs.QueuePair;
import io.nvmeof.rdma.verbs.QueuePairOptions;
import io.nvmeof.rdma.verbs.RdmaDevice;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Opcode;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.RdmaPrivateData;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * Connection management messages into both ends of real handshakes. It changes and repeats what it has seen on the
 * wire, the bystander's messages too, and sends that from its own address or a stranger's.
 */
public final class CmFuzzer {
    private static final int ATTRIBUTE_LOW_BYTE = 17;
    private static final int FIRST_ATTRIBUTE = 0x10;
    private static final int ATTRIBUTE_COUNT = 8;
    private static final int IDS = 24;
    /** No message of the target's has anything to say from here on. */
    private static final int UNUSED_TAIL = 112;

    private static final int MAX_SEEN = 200;
    private static final Gid STRANGER = Gid.parse("192.0.2.66");
    private static final List<byte[]> OF_BYSTANDER = new ArrayList<>();
    private static final Rig RIG = new Rig(frame -> isMessage(frame) && OF_BYSTANDER.add(bytesOf(frame)));

    private final List<byte[]> seen = new ArrayList<>(OF_BYSTANDER);
    private final List<Attempt> attempts = new ArrayList<>();
    private final Input input;
    private int messagesToDrop;
    private int messagesToPass;

    private CmFuzzer(Input input) {
        this.input = input;
    }

    public static void fuzzerTestOneInput(byte[] bytes) {
        RIG.run(new CmFuzzer(new Input(bytes))::play);
    }

    private void play() {
        RIG.tap = this::observe;
        while (input.hasMore()) {
            step();
        }
        messagesToDrop = 0;
        RIG.settle();
        Attempt last = new Attempt(Input.WELL_BEHAVED);
        RIG.time.runUntil(() -> last.established || last.closures > 0, Duration.ofSeconds(6));
        // A forged request may have used the last one's ID first, and then holds it for a few seconds.
        Attempt again = last.established ? last : new Attempt(Input.WELL_BEHAVED);
        RIG.settle();
        assertThat(again.established).as("a sound request is still accepted").isTrue();
        attempts.forEach(attempt -> attempt.connection.disconnect());
        RIG.settle();
        for (Attempt attempt : attempts) {
            assertThat(attempt.closures).as("reports of a connection's end").isOne();
            attempt.queuePair.close();
        }
    }

    private void step() {
        switch (input.below(12)) {
            case 0, 1 -> new Attempt(input);
            case 2, 3, 4 -> RIG.pass(input.pause());
            case 5 -> {
                messagesToPass = input.below(4);
                messagesToDrop = input.oneOf(1, 2, 100);
            }
            case 6 -> {
                if (!attempts.isEmpty()) {
                    input.oneOf(attempts).connection.disconnect();
                }
            }
            default -> forge();
        }
    }

    private void forge() {
        UnsafeBuffer mad = new UnsafeBuffer(input.oneOf(seen.reversed()).clone());
        if (input.oneIn(2)) {
            mad.putByte(ATTRIBUTE_LOW_BYTE, (byte) (FIRST_ATTRIBUTE + input.below(ATTRIBUTE_COUNT)));
        }
        for (int copies = input.below(3); copies > 0; copies--) {
            // IDs and queue pair numbers cannot be guessed, but can be taken from another message.
            int from = IDS + Integer.BYTES * input.below(9);
            mad.putBytes(IDS + Integer.BYTES * input.below(9), input.oneOf(seen.reversed()), from, Integer.BYTES);
        }
        if (input.oneIn(2)) {
            input.damage(mad, mad.capacity(), ByteOrder.BIG_ENDIAN);
        }
        ManagementPort port = RIG.host.device().managementPort();
        switch (input.below(4)) {
            case 0, 1 -> port.send(Rig.HOST, Rig.TARGET, mad);
            case 2 -> port.send(STRANGER, Rig.TARGET, mad);
            default -> port.send(Rig.TARGET, Rig.HOST, mad);
        }
    }

    private boolean observe(Frame frame) {
        if (!isMessage(frame)) {
            return false;
        }
        byte[] mad = bytesOf(frame);
        if (frame.isTo(STRANGER)) {
            assertThat(Arrays.copyOfRange(mad, UNUSED_TAIL, mad.length)).containsOnly(0);
        }
        if (seen.size() < MAX_SEEN) {
            seen.add(mad);
        }
        return messagesToPass-- <= 0 && messagesToDrop-- > 0;
    }

    private static boolean isMessage(Frame frame) {
        return Bth.opcode(frame.header()) == Opcode.DATAGRAM_SEND;
    }

    private static byte[] bytesOf(Frame frame) {
        return frame.payload()
                .asSlice(frame.payloadOffset(), frame.payloadLength())
                .toArray(ValueLayout.JAVA_BYTE);
    }

    /** A connection that the host's own connection manager makes. */
    private final class Attempt implements ConnectionHandler {
        final QueuePair queuePair;
        final Connection connection;
        boolean established;
        int closures;

        Attempt(Input choices) {
            RdmaDevice device = RIG.host.device();
            queuePair = device.allocateProtectionDomain()
                    .createQueuePair(QueuePairOptions.of(device.createCompletionQueue(() -> {}), 1, 1));
            UnsafeBuffer data = new UnsafeBuffer(RdmaPrivateData.request(0, 8, 7, 0));
            if (choices.oneIn(3)) {
                choices.damage(data, RdmaPrivateData.REQUEST_CONTROLLER_ID, ByteOrder.LITTLE_ENDIAN);
            }
            ConnectOptions options = ConnectOptions.DEFAULT.withPrivateData(data);
            connection = RIG.host.connect(Rig.TARGET, Endpoint.DEFAULT_PORT, queuePair, options, this);
            attempts.add(this);
        }

        @Override
        public void onEstablished(Connection open) {
            assertThat(established).as("established twice").isFalse();
            established = true;
        }

        @Override
        public void onClosed(Connection closed, CloseReason reason) {
            closures++;
        }
    }
}
