package io.nvmeof.target.fault;

import io.nvmeof.rdma.link.Direction;
import io.nvmeof.target.spec.CommandKind;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;

/** One setting of a {@link FaultRule}, under the name that it has in files, in the API and in {@code ctl}. */
public final class FaultKey<T> {
    public static final FaultKey<String> HOST = new FaultKey<>("host", String.class, "The host's NQN.");
    public static final FaultKey<InetAddress> ADDRESS =
            new FaultKey<>("address", InetAddress.class, "The host's IP address.");
    public static final FaultKey<Integer> PORT = new FaultKey<>("port", Integer.class, "The ID of the target's port.");
    public static final FaultKey<String> SUBSYSTEM = new FaultKey<>("subsystem", String.class, "The subsystem's NQN.");
    public static final FaultKey<Integer> NAMESPACE = new FaultKey<>("namespace", Integer.class, "The namespace's ID.");
    public static final FaultKey<QueueMatch> QUEUE =
            new FaultKey<>("queue", QueueMatch.class, "admin, io, any, an ID, or IDs as in 1-4.");
    public static final FaultKey<CommandKind> OPCODE =
            new FaultKey<>("opcode", CommandKind.class, "A command, such as read, flush or identify.");
    public static final FaultKey<BlockRange> BLOCKS =
            new FaultKey<>("blocks", BlockRange.class, "A block, or blocks as in 100-107.");
    public static final FaultKey<PacketKind> PACKET = new FaultKey<>(
            "packet", PacketKind.class, "send, write, read-request, read-response, ack, nak, cnp or cm.");
    public static final FaultKey<Direction> DIRECTION =
            new FaultKey<>("direction", Direction.class, "in or out, as the target sees it.");
    public static final FaultKey<Long> NTH = new FaultKey<>("nth", Long.class, "Fires at this match, counted from 1.");
    public static final FaultKey<Double> PROBABILITY =
            new FaultKey<>("probability", Double.class, "Fires at this share of matches, as in 0.01.");
    public static final FaultKey<Long> SEED = new FaultKey<>("seed", Long.class, "Decides all that is random.");
    public static final FaultKey<Long> COUNT = new FaultKey<>("count", Long.class, "Ends after this many hits.");
    public static final FaultKey<Duration> AFTER =
            new FaultKey<>("after", Duration.class, "Starts this long after it is added, as in 5s.");
    public static final FaultKey<Duration> DURATION =
            new FaultKey<>("duration", Duration.class, "Ends this long after it starts.");
    public static final FaultKey<Duration> DELAY =
            new FaultKey<>("delay", Duration.class, "How long a packet or command waits, as in 20ms.");
    public static final FaultKey<Integer> STATUS =
            new FaultKey<>("status", Integer.class, "A name such as unrecovered-read-error, or a code such as 0x281.");
    public static final FaultKey<Boolean> DO_NOT_RETRY =
            new FaultKey<>("do-not-retry", Boolean.class, "Tells the host not to try again.");
    public static final FaultKey<Boolean> TEAR =
            new FaultKey<>("tear", Boolean.class, "Keeps a random half of the unflushed blocks.");

    /** In the order in which a rule shows them. */
    public static final List<FaultKey<?>> ALL = List.of(
            STATUS,
            DO_NOT_RETRY,
            DELAY,
            TEAR,
            HOST,
            ADDRESS,
            PORT,
            SUBSYSTEM,
            NAMESPACE,
            QUEUE,
            OPCODE,
            BLOCKS,
            PACKET,
            DIRECTION,
            NTH,
            PROBABILITY,
            SEED,
            COUNT,
            AFTER,
            DURATION);

    private final String name;
    private final Class<T> type;
    private final String description;

    private FaultKey(String name, Class<T> type, String description) {
        this.name = name;
        this.type = type;
        this.description = description;
    }

    public String name() {
        return name;
    }

    public Class<T> type() {
        return type;
    }

    public String description() {
        return description;
    }

    @Override
    public String toString() {
        return name;
    }
}
