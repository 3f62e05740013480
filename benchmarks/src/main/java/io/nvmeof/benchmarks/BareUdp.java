package io.nvmeof.benchmarks;

import io.nvmeof.rdma.loop.Task;
import java.util.concurrent.TimeUnit;

/**
 * What the sockets alone allow: two processes exchange as many bytes as NVMe over RoCEv2 would, with GSO and GRO, but
 * with no checksum, protocol or disk. A message is full packets of data, then one short packet that stands for the
 * commands or completions.
 *
 * <p>Usage: {@code target|host read|write|capsule IO-BYTES DEPTH SECONDS}. The host prints its operations per second. With
 * {@code capsule} it writes as a host without GSO does, in one message for each packet.
 */
public final class BareUdp {
    private static final int PACKET_BYTES = 4128;
    private static final int PACKETS_PER_MESSAGE = 15;
    private static final int CAPSULE_BYTES = 64;
    private static final int TARGET_PORT = 4792;
    private static final int HOST_PORT = 4793;
    private static final long WARM_UP_NS = TimeUnit.SECONDS.toNanos(1);

    private final BareSocket socket;
    private final int packetsPerOperation;
    private final boolean sendsSingly;
    private final boolean gathers;

    private BareUdp(BareSocket socket, int packetsPerOperation, boolean isHost, boolean inCapsules) {
        this.socket = socket;
        this.packetsPerOperation = packetsPerOperation;
        sendsSingly = inCapsules && isHost;
        gathers = inCapsules && !isHost;
    }

    public static void main(String[] arguments) throws Throwable {
        boolean isHost = arguments[0].equals("host");
        boolean sendsData = isHost != arguments[1].equals("read");
        int packets = sendsData ? Math.ceilDiv(Integer.parseInt(arguments[2]), Defaults.PAGE_BYTES) : 0;
        long durationNs = TimeUnit.SECONDS.toNanos(Long.parseLong(arguments[4]));
        BareSocket socket =
                new BareSocket(isHost ? HOST_PORT : TARGET_PORT, isHost ? TARGET_PORT : HOST_PORT, PACKET_BYTES);
        BareUdp end = new BareUdp(socket, packets, isHost, arguments[1].equals("capsule"));
        if (!isHost) {
            System.out.println("ready");
            end.echo(Task.NEVER);
            return;
        }
        end.send(Integer.parseInt(arguments[3]));
        end.echo(WARM_UP_NS);
        System.out.println(end.echo(durationNs) * TimeUnit.SECONDS.toNanos(1) / durationNs);
    }

    /** Answers each capsule with one of its own, and returns how many there were. */
    private long echo(long durationNs) throws Throwable {
        long operations = 0;
        long startNs = System.nanoTime();
        while (System.nanoTime() - startNs < durationNs) {
            int capsules = receiveCapsules();
            if (sendsSingly) {
                sendSingly(capsules);
            } else {
                send(capsules);
            }
            operations += capsules;
        }
        return operations;
    }

    /** Where each capsule comes alone, it gathers what is waiting, so that one message answers them all. */
    private int receiveCapsules() throws Throwable {
        int capsules = 0;
        int bytes;
        do {
            bytes = socket.receive();
            capsules += bytes % PACKET_BYTES / CAPSULE_BYTES;
        } while (gathers && bytes > 0 && capsules < PACKETS_PER_MESSAGE);
        return capsules;
    }

    private void sendSingly(int operations) throws Throwable {
        for (int operation = 0; operation < operations; operation++) {
            for (int packet = 0; packet < packetsPerOperation; packet++) {
                socket.send(PACKET_BYTES);
            }
            socket.send(CAPSULE_BYTES);
        }
    }

    private void send(int operations) throws Throwable {
        for (int left = operations; left > 0; left -= PACKETS_PER_MESSAGE) {
            int count = Math.min(left, PACKETS_PER_MESSAGE);
            int packets = count * packetsPerOperation;
            for (; packets > PACKETS_PER_MESSAGE; packets -= PACKETS_PER_MESSAGE) {
                socket.send(PACKETS_PER_MESSAGE * PACKET_BYTES);
            }
            socket.send(packets * PACKET_BYTES + count * CAPSULE_BYTES);
        }
    }
}
