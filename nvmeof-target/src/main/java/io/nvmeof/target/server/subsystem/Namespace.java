package io.nvmeof.target.server.subsystem;

import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.api.BlockHandler;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.block.api.BlockStatus;
import io.nvmeof.block.api.Deallocation;
import io.nvmeof.block.api.Geometry;
import io.nvmeof.target.server.model.AnaStates;
import io.nvmeof.target.server.queue.CapsuleProcessor;
import io.nvmeof.target.server.queue.PeerLog;
import io.nvmeof.target.server.reservation.ReservationChange;
import io.nvmeof.target.server.reservation.ReservationFile;
import io.nvmeof.target.server.reservation.ReservationState;
import io.nvmeof.target.server.volume.Channels;
import io.nvmeof.target.server.volume.Sequence;
import io.nvmeof.target.server.volume.Statistic;
import io.nvmeof.target.server.volume.VolumeChannel;
import io.nvmeof.target.spec.Status;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A block device under a namespace ID. Any thread may call what only reads. The rest belongs to the control loop, where
 * its futures complete too.
 */
public final class Namespace {
    private static final AtomicLong EPOCH = new AtomicLong();

    private final long firstEpoch = EPOCH.incrementAndGet();
    private final Registry registry;
    private final Subsystem subsystem;
    private final BlockDevice device;
    private final NamespaceOptions options;
    private final Sequence sequence;
    private Channels.@Nullable Lane controlLane;

    private CompletableFuture<BlockStatus> lastFlush = CompletableFuture.completedFuture(BlockStatus.OK);
    private boolean lastFlushWaits;
    private volatile Geometry geometry;
    private volatile int anaGroup;
    private volatile ReservationState reservations;
    private volatile boolean removed;

    /** By reactor. The lock is for opening a lane, which must not slip past a pause. */
    private volatile @Nullable VolumeChannel[] lanes = new VolumeChannel[0];

    private boolean paused;

    Namespace(Registry registry, Subsystem subsystem, BlockDevice device, NamespaceOptions options) {
        this.registry = registry;
        this.subsystem = subsystem;
        this.device = device;
        this.options = options;
        sequence = new Sequence(registry.loop());
        geometry = device.geometry();
        anaGroup = options.anaGroup();
        ReservationFile file = options.reservationFile();
        reservations = file == null ? ReservationState.UNUSED : file.atOpening();
    }

    /** Rises with each namespace that is added anywhere. Unlike a clock, it puts any two events in order. */
    public static long currentEpoch() {
        return EPOCH.get();
    }

    /** Whether it had been added by then. Otherwise its ID meant another disk at the time, or none. */
    public boolean existedIn(long epoch) {
        return firstEpoch <= epoch;
    }

    public int id() {
        return options.id();
    }

    public String subsystemNqn() {
        return subsystem.nqn();
    }

    public Geometry geometry() {
        return geometry;
    }

    public Deallocation deallocation() {
        return device.deallocation();
    }

    public UUID uuid() {
        return options.uuid();
    }

    public UUID nguid() {
        return options.nguid();
    }

    public int anaGroup() {
        return anaGroup;
    }

    /** Moves the namespace to another ANA group, and tells the hosts. */
    public void setAnaGroup(int group) {
        if (AnaStates.checkGroup(group) != anaGroup) {
            anaGroup = group;
            subsystem.controllers().forEach(Controller::onAnaChanged);
        }
    }

    /** A snapshot of its registrants and its reservation. */
    public ReservationState reservations() {
        return reservations;
    }

    /** As after a loss of power. */
    public void forgetVolatileReservations() {
        if (!reservations.persistent()) {
            reservations = ReservationState.UNUSED;
        }
    }

    public boolean isRemoved() {
        return removed;
    }

    /** Grows the device and tells the hosts. It fails as {@link BlockDevice#resize} does, with nothing changed. */
    public CompletableFuture<Geometry> resize(long sizeBytes) {
        return changeSize(() -> device.resize(sizeBytes));
    }

    /** Like {@link #resize}, for an image that something else has grown. */
    public CompletableFuture<Geometry> adoptSize() {
        return changeSize(device::adoptSize);
    }

    /**
     * Runs an action on the control loop while no command runs on any reactor, and lets commands start again when its
     * future completes. Actions run one at a time, so one may find that the namespace {@link #isRemoved} by then.
     */
    public <T> CompletableFuture<T> quiesce(Supplier<CompletableFuture<T>> action) {
        return sequence.run(() -> whilePaused(action));
    }

    /**
     * Applies a host's change to the reservations, after all earlier ones, and completes with its status. A change that
     * must persist takes effect only once it is saved.
     *
     * @param drains whether every running command must end first, so that none of a preempted host's outlasts this
     */
    public CompletableFuture<Integer> changeReservations(
            UUID hostId, boolean drains, ToIntFunction<ReservationChange> action) {
        return sequence.run(() -> {
            ReservationChange change = new ReservationChange(reservations, hostId);
            int status = removed ? Status.INVALID_NAMESPACE : action.applyAsInt(change);
            if (status != Status.SUCCESS) {
                return CompletableFuture.completedFuture(status);
            }
            return drains ? whilePaused(() -> commit(change)) : commit(change);
        });
    }

    /** Zeroes every block, durably, and frees what it can. Call it within {@link #quiesce}. */
    public CompletableFuture<BlockStatus> erase() {
        return performOwn(new BlockIo().writeZeroes(0, geometry.blockCount(), true, false))
                .thenCompose(status -> status == BlockStatus.OK
                        ? performOwn(new BlockIo().flush())
                        : CompletableFuture.completedFuture(status));
    }

    /** The calling reactor's way to the device, opened on first use. */
    public VolumeChannel lane(CapsuleProcessor processor) {
        @Nullable VolumeChannel[] known = lanes;
        VolumeChannel lane = processor.index() < known.length ? known[processor.index()] : null;
        return lane != null ? lane : openLane(processor);
    }

    /** The sum over all reactors since the namespace was added. */
    public long total(Statistic statistic) {
        return openLanes().stream().mapToLong(lane -> lane.get(statistic)).sum();
    }

    /** Carries out a block operation from the control loop. */
    public CompletableFuture<BlockStatus> perform(BlockIo io) {
        if (controlLane == null) {
            controlLane = registry.blockLanes().open(device);
        }
        CompletableFuture<BlockStatus> done = new CompletableFuture<>();
        BlockHandler handler = _ -> done.complete(io.status());
        if (controlLane.submit(io.attach(handler))) {
            handler.onComplete(io);
        }
        return done;
    }

    /** A flush that has not started covers every caller so far, so hosts cannot queue them without bound. */
    CompletableFuture<BlockStatus> flush() {
        if (!lastFlushWaits) {
            lastFlushWaits = true;
            lastFlush = sequence.run(() -> {
                lastFlushWaits = false;
                return removed ? CompletableFuture.completedFuture(BlockStatus.OK) : performOwn(new BlockIo().flush());
            });
        }
        return lastFlush;
    }

    /** Completes when nothing uses the device any more. */
    CompletableFuture<Void> remove() {
        removed = true;
        return quiesce(() -> CompletableFuture.allOf());
    }

    private CompletableFuture<BlockStatus> performOwn(BlockIo io) {
        return perform(io).whenComplete((status, _) -> {
            if (status == BlockStatus.OK) {
                registry.onOwnOperation(this, io);
            }
        });
    }

    private <T> CompletableFuture<T> whilePaused(Supplier<CompletableFuture<T>> action) {
        return pause().thenComposeAsync(_ -> action.get(), registry.loop())
                .whenCompleteAsync((_, _) -> resume(), registry.loop());
    }

    private CompletableFuture<Integer> commit(ReservationChange change) {
        ReservationState after = change.after();
        ReservationFile file = options.reservationFile();
        // A disk with no file keeps its data in memory too, so its reservations last just as long.
        if (file == null || after.equals(reservations) || !(after.persistent() || reservations.persistent())) {
            return CompletableFuture.completedFuture(publish(change));
        }
        Callable<ReservationChange> save = () -> {
            file.save(after);
            return change;
        };
        return registry.offLoop(save).handle((saved, failure) -> {
            if (failure != null) {
                PeerLog.warn("refused a change of reservations, since it cannot be saved: " + failure.getMessage());
                return Status.INTERNAL_ERROR;
            }
            return publish(saved);
        });
    }

    private int publish(ReservationChange change) {
        reservations = change.after();
        for (Controller controller : subsystem.controllers()) {
            Integer kind = change.notifications().get(controller.host().id());
            if (kind != null) {
                controller.reservationLog().add(kind, id());
            }
        }
        return Status.SUCCESS;
    }

    private CompletableFuture<Geometry> changeSize(Callable<Geometry> change) {
        return quiesce(() -> registry.offLoop(change).thenApply(changed -> {
            if (!changed.equals(geometry)) {
                geometry = changed;
                subsystem.onNamespaceChanged(id());
            }
            return changed;
        }));
    }

    private synchronized VolumeChannel openLane(CapsuleProcessor processor) {
        VolumeChannel lane =
                new VolumeChannel(this, processor.loop(), processor.blockLanes().open(device), paused);
        @Nullable VolumeChannel[] grown = Arrays.copyOf(lanes, Math.max(lanes.length, processor.index() + 1));
        grown[processor.index()] = lane;
        lanes = grown;
        return lane;
    }

    private synchronized CompletableFuture<Void> pause() {
        paused = true;
        return CompletableFuture.allOf(
                openLanes().stream().map(VolumeChannel::pauseLater).toArray(CompletableFuture<?>[]::new));
    }

    private synchronized void resume() {
        paused = false;
        openLanes().forEach(VolumeChannel::resumeLater);
    }

    private List<VolumeChannel> openLanes() {
        return Arrays.stream(lanes).filter(Objects::nonNull).toList();
    }
}
