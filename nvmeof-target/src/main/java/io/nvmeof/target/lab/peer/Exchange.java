package io.nvmeof.target.lab.peer;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.verbs.PeerPath;
import io.nvmeof.rdma.verbs.RdmaDevice;
import io.nvmeof.rdma.verbs.RetryPolicy;
import io.nvmeof.rdma.wire.Psn;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The parts of perftest's exchange that both ends share. In each swap the client speaks first, and the server answers
 * with a message of the same length. A test is a greeting, swaps of {@link Keys}, which also serve to keep in step,
 * and for bandwidth a report.
 */
final class Exchange {
    /** Later releases adapt to it. From 6.28 on they would add a swap of their own. */
    private static final String VERSION = "6.06";

    private static final double OLDEST_VERSION = 5.70;
    private static final int VERSION_BYTES = 16;
    private static final Pattern VERSION_TEXT = Pattern.compile("(\\d+\\.\\d+)[ -~]*\0+");
    private static final int PAGE_BYTES = 4096;
    private static final int CACHE_LINE_BYTES = 64;
    private static final int FIRST_DATA_QUEUE_PAIR = 2;
    private static final int MAX_24_BITS = 0xFF_FFFF;

    // The words of a report.
    private static final int SIZE = 0;
    private static final int MESSAGES = 1;
    private static final int AVERAGE_MIB_PER_SECOND = 3;
    private static final int MILLIONS_PER_SECOND = 4;
    private static final int REPORT_WORDS = 5;
    private static final double MIB = 1 << 20;
    private static final double MILLION = 1e6;

    private final Session session;
    private final Control control;
    private final boolean isClient;
    private PathMtu mtu;

    Exchange(Session session, Control control, boolean isClient) {
        this.session = session;
        this.control = control;
        this.isClient = isClient;
        mtu = smaller(session.options().maxMtu(), session.manager().device().pathMtu(control.remote()));
    }

    static UncheckedIOException outOfStep(Session session, String what) {
        return Session.failure(session.peer() + " sent " + what + ", which "
                + session.options().tool() + " " + VERSION
                + " does not send at this point; run that tool on both ends, with the same -q");
    }

    static int newPsn() {
        return ThreadLocalRandom.current().nextInt(MAX_24_BITS + 1);
    }

    Control control() {
        return control;
    }

    /** Swaps versions, the sizes of a page and of a cache line, and path MTUs. */
    void greet(Runnable then) {
        ByteBuffer version = ByteBuffer.allocate(VERSION_BYTES).put(0, VERSION.getBytes(ISO_8859_1));
        ByteBuffer page = ByteBuffer.allocate(Integer.BYTES).putInt(0, PAGE_BYTES);
        ByteBuffer cacheLine = ByteBuffer.allocate(Integer.BYTES).putInt(0, CACHE_LINE_BYTES);
        ByteBuffer mtuDigit = ByteBuffer.wrap((mtu.code() + "\0").getBytes(ISO_8859_1));
        new Steps()
                .add(next -> swap(version, this::checkVersion, next))
                .add(next -> swap(page, _ -> {}, next))
                .add(next -> swap(cacheLine, _ -> {}, next))
                .add(next -> swap(mtuDigit, this::agreeOnMtu, next))
                .run(then);
    }

    void sendKeys(Keys keys) {
        control.send(control.isText() ? keys.toText() : keys.toBinary());
    }

    void receiveKeys(Consumer<Keys> then) {
        if (control.isText()) {
            control.receive(
                    Keys.TEXT_BYTES,
                    message ->
                            then.accept(Keys.ofText(message).orElseThrow(() -> outOfStep(session, "unreadable keys"))));
        } else {
            control.receive(Keys.BINARY_BYTES, message -> then.accept(Keys.ofBinary(message)));
        }
    }

    /** For queue pairs that the connection manager does not connect. */
    PeerPath path(Keys own, Keys peer) {
        if (peer.queuePair() < FIRST_DATA_QUEUE_PAIR
                || peer.queuePair() > MAX_24_BITS
                || peer.psn() != Psn.of(peer.psn())) {
            throw outOfStep(session, "queue pair " + peer.queuePair() + " with PSN " + peer.psn());
        }
        InetAddress address = peer.gid().toInetAddress();
        if (peer.gid().isIpv4() != own.gid().isIpv4() || address.isAnyLocalAddress() || address.isMulticastAddress()) {
            throw Session.failure(session.peer() + " has the GID " + peer.gid() + ", which " + own.gid()
                    + " cannot reach; choose another there with -x, or use -R");
        }
        return new PeerPath(
                own.gid(),
                peer.gid(),
                peer.queuePair(),
                mtu,
                own.psn(),
                peer.psn(),
                Math.clamp(peer.reads(), 1, own.reads()),
                RdmaDevice.MAX_OUTSTANDING_READS,
                session.options().trafficClass(),
                RetryPolicy.DEFAULT);
    }

    /** The client's side of the report. It gives no peak, as with perftest's -N. */
    void sendReport(PeerResult.Bandwidth result, Runnable then) {
        long[] words = new long[REPORT_WORDS];
        words[SIZE] = result.messageBytes();
        words[MESSAGES] = result.messages();
        words[AVERAGE_MIB_PER_SECOND] = Double.doubleToLongBits(result.bytesPerSecond() / MIB);
        words[MILLIONS_PER_SECOND] = Double.doubleToLongBits(result.messagesPerSecond() / MILLION);
        swapWords(words, _ -> then.run());
    }

    /** The server's side. It goes by the rate of messages, since the unit of bandwidth is the client's secret. */
    void receiveReport(long maxMessageBytes, Consumer<PeerResult.Bandwidth> then) {
        swapWords(new long[REPORT_WORDS], words -> {
            double rate = Double.longBitsToDouble(words[MILLIONS_PER_SECOND]) * MILLION;
            boolean possible = words[SIZE] > 0
                    && words[SIZE] <= maxMessageBytes
                    && words[MESSAGES] >= 0
                    && rate >= 0
                    && rate * words[SIZE] < Long.MAX_VALUE;
            if (!possible) {
                throw outOfStep(
                        session,
                        "a report of " + words[MESSAGES] + " messages of " + words[SIZE] + " bytes at " + rate
                                + " a second");
            }
            then.accept(new PeerResult.Bandwidth(words[MESSAGES], words[SIZE], rate));
        });
    }

    private void swapWords(long[] own, Consumer<long[]> then) {
        long[] peer = new long[own.length];
        new Steps()
                .repeat(
                        own.length,
                        (i, next) -> swap(
                                ByteBuffer.allocate(Long.BYTES).putLong(0, own[i]),
                                word -> peer[i] = word.getLong(0),
                                next))
                .run(() -> then.accept(peer));
    }

    private void swap(ByteBuffer own, Consumer<ByteBuffer> reader, Runnable then) {
        if (isClient) {
            control.send(own);
        }
        control.receive(own.limit(), peer -> {
            reader.accept(peer);
            if (!isClient) {
                control.send(own);
            }
            then.run();
        });
    }

    private void checkVersion(ByteBuffer message) {
        Matcher version = VERSION_TEXT.matcher(ISO_8859_1.decode(message));
        if (!version.matches()) {
            throw Session.failure(
                    session.peer() + " sent no version, so it is not perftest, or has --dont_xchg_versions");
        }
        if (Double.parseDouble(version.group(1)) < OLDEST_VERSION) {
            throw Session.failure(
                    session.peer() + " has perftest's version " + version.group(1) + "; use 5.70 or later");
        }
    }

    private void agreeOnMtu(ByteBuffer digit) {
        PathMtu peer = PathMtu.ofCode(digit.get(0) - '0').orElseThrow(() -> outOfStep(session, "an unknown path MTU"));
        mtu = smaller(mtu, peer);
    }

    private static PathMtu smaller(PathMtu one, PathMtu other) {
        return one.bytes() < other.bytes() ? one : other;
    }
}
