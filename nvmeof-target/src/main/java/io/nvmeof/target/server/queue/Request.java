package io.nvmeof.target.server.queue;

import static java.util.Objects.requireNonNull;

import io.nvmeof.block.api.BlockHandler;
import io.nvmeof.block.api.BlockIo;
import io.nvmeof.target.server.command.Command;
import io.nvmeof.target.server.queue.StageTimes.Stage;
import io.nvmeof.target.server.volume.Channels;
import io.nvmeof.target.spec.Cqe;
import io.nvmeof.target.spec.LogPage;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * One command on its way through the target. Requests are reused. One belongs to its queue's reactor, except that an
 * executing command may lend it to another thread until {@link #completeLater}.
 */
public final class Request {
    /** For {@link #refuse}, when no one field is at fault. */
    public static final int NO_FIELD = LogPage.ErrorEntry.NO_PARAMETER_LOCATION;

    private enum State {
        IDLE,
        ADMITTING,
        AWAITING_BUFFER,
        /** The transport holds it, and is getting the host's data. */
        FETCHING,
        /** The command holds it. */
        EXECUTING,
        /** The transport holds it, and is sending data and completion. */
        RESPONDING
    }

    private final CommandQueue queue;
    private final int index;
    private final Sqe sqe = Sqe.allocate();
    private final BlockIo io =
            new BlockIo().attach((BlockHandler) _ -> command().resume(this));
    private final StageTimes times = new StageTimes();
    private boolean traced;
    private boolean repeated;
    private State state = State.IDLE;
    private @Nullable Command command;

    // What the host's SGL offers.
    private int sglStatus;
    private long offeredBytes;
    private boolean inCapsule;

    // What the command needs, and where that is.
    private int dataBytes;
    private boolean acceptsLongerSgl;
    private int bufferBytes;
    private MemorySegment data = MemorySegment.NULL;
    private long dataOffset;
    private @Nullable BufferAccount account;
    private int bufferOffset;
    private Channels.@Nullable Lane lender;

    // The command's own.
    private @Nullable Object subject;
    private int step;
    private @Nullable Runnable onHeld;
    private @Nullable Runnable onReleased;

    private long arrivedNs;
    private long epoch;
    private int status;
    private int faultyField;
    private long result;

    Request(CommandQueue queue, int index) {
        this.queue = queue;
        this.index = index;
    }

    public CommandQueue queue() {
        return queue;
    }

    /** Tells a queue's requests apart, from zero to below {@link CommandQueue#requestLimit}. */
    public int index() {
        return index;
    }

    /** The request's own copy of the entry. */
    public Sqe sqe() {
        return sqe;
    }

    /** The memory that holds the command's data. */
    public MemorySegment data() {
        return data;
    }

    public long dataOffset() {
        return dataOffset;
    }

    public int dataBytes() {
        return dataBytes;
    }

    /** The {@link QueueHandler#epoch} in which the command arrived. */
    public long epoch() {
        return epoch;
    }

    // For transports.

    /** Says that the SGL names this many bytes at the host, which the transport can move. */
    public void offerRemoteData(long bytes) {
        sglStatus = Status.SUCCESS;
        offeredBytes = bytes;
    }

    /**
     * Says that a command that sends data has it in the capsule, whose data is at this place until the response. A request whose SGL the
     * transport does not understand gets neither offer.
     */
    public void offerCapsuleData(MemorySegment memory, long offset, int capsuleDataBytes) {
        long skip = sqe.sglAddress();
        offeredBytes = sqe.sglLength();
        if (skip < 0 || skip > capsuleDataBytes) {
            sglStatus = Status.INVALID_SGL_OFFSET;
        } else if (offeredBytes > capsuleDataBytes - skip) {
            sglStatus = Status.INVALID_SGL_LENGTH;
        } else {
            sglStatus = Status.SUCCESS;
            inCapsule = true;
            data = memory;
            dataOffset = offset + skip;
        }
    }

    /** Says that the capsule's data did not arrive intact. A command that needs it fails, and may be sent again. */
    public void offerDamagedData() {
        sglStatus = Status.TRANSIENT_TRANSPORT_ERROR;
    }

    /** Starts the command, whose entry is filled in. The transport may be asked to fetch or respond within this call. */
    public void submit() {
        if (!queue.handler().intercepts(this)) {
            admit();
        }
    }

    /** Answers a request that was intercepted, with exactly this status. */
    public void turnAway(int failure) {
        fail(failure);
        respond();
    }

    /** Routes and checks the command, and gets it under way. */
    public void admit() {
        command = queue.handler().route(this);
        if (command == null || !command.admit(this) || !checkSgl()) {
            respond();
            return;
        }
        if (onHeld != null) {
            enter(State.EXECUTING, Stage.EXECUTE);
            onHeld.run();
            return;
        }
        awaitBuffer();
    }

    /** The host's data is all there, and has passed the transport's checks. */
    public void onDataFetched() {
        leave(State.FETCHING);
        execute();
    }

    /** The data did not arrive intact, but the connection lives. The command is answered without being executed. */
    public void onFetchFailed(int failure) {
        leave(State.FETCHING);
        fail(failure);
        respond();
    }

    /** Whether the response starts with the data range. */
    public boolean returnsData() {
        return dataBytes > 0 && status == Status.SUCCESS && sqe.returnsData();
    }

    /** Whether the data is a device's own pages. Its completion must then wait for {@link #endLease}. */
    public boolean holdsLease() {
        return lender != null;
    }

    /**
     * The leased pages have reached the host. Returns false if they changed on the way: the command then runs again,
     * with a buffer, and responds anew.
     */
    public boolean endLease() {
        boolean intact = requireNonNull(lender).release(io);
        lender = null;
        if (!intact) {
            repeated = true;
            bufferBytes = dataBytes;
            awaitBuffer();
        }
        return intact;
    }

    public void writeCompletion(Cqe cqe) {
        cqe.result(result).sqHead(queue.reportedHead()).sqId(queue.id());
        cqe.commandId(sqe.commandId()).status(status);
    }

    /** Ends the request, answered or not, and gives back what it holds. */
    public void release() {
        if (state == State.IDLE) {
            throw new IllegalStateException("the request was released twice");
        }
        if (traced) {
            times.enter(Stage.RESPOND, queue.processor().loop().preciseNowNs());
            queue.processor().observer().onTraced(this, times, state == State.RESPONDING);
        }
        state = State.IDLE;
        if (account != null) {
            account.release(bufferOffset, bufferBytes);
            account = null;
        }
        if (lender != null) {
            lender.release(io);
            lender = null;
        }
        if (onReleased != null) {
            onReleased.run();
            onReleased = null;
        }
        queue.recycle(this);
    }

    // For commands, while they admit.

    /** Declares the length of the data. The opcode gives its direction. */
    public void expectData(int bytes) {
        expectData(bytes, 0);
    }

    /** Also asks for room of the command's own, at {@link #scratchOffset}. */
    public void expectData(int bytes, int scratchBytes) {
        dataBytes = bytes;
        bufferBytes = scratchBytes + (inCapsule ? 0 : bytes);
    }

    /** Declares data for the host that will come from {@link #useLease}, and so needs no buffer. */
    public void expectLeasedData(int bytes) {
        dataBytes = bytes;
    }

    public boolean expectsLeasedData() {
        return dataBytes > 0 && bufferBytes == 0 && !inCapsule;
    }

    /** Whether it runs for the second time, after a lease that did not hold. */
    public boolean isRepeated() {
        return repeated;
    }

    public void acceptLongerSgl() {
        acceptsLongerSgl = true;
    }

    /**
     * Takes no buffer and fetches nothing. If the SGL passes its checks, the action runs and the command holds the
     * request, until it calls {@link #fetchInto} or {@link #complete}.
     */
    public void holdBack(Runnable action) {
        onHeld = action;
    }

    /** Runs the action when the request ends, in whatever way. */
    public void whenReleased(Runnable action) {
        onReleased = action;
    }

    /** Sets an error that a retry would only repeat, and the entry's offset that causes it. Returns false. */
    public boolean refuse(int failure, int field) {
        status = failure | Status.DO_NOT_RETRY;
        faultyField = field;
        return false;
    }

    // For commands, while they execute.

    /** Goes on with a request that was held back, in room that the command owns in the reactor's buffer memory. */
    public void fetchInto(long offset) {
        leave(State.EXECUTING);
        if (queue.isClosed()) {
            release();
            return;
        }
        if (!inCapsule) {
            data = queue.processor().bufferMemory();
            dataOffset = offset;
        }
        fetchOrExecute();
    }

    /** Sets an error that a retry might not meet. */
    public void fail(int failure) {
        status = failure;
    }

    public int status() {
        return status;
    }

    public int faultyField() {
        return faultyField;
    }

    public void setResult(long value) {
        result = value;
    }

    /** Where the scratch room starts in {@link CapsuleProcessor#bufferMemory}. */
    public long scratchOffset() {
        return bufferOffset + (inCapsule ? 0L : dataBytes);
    }

    /** The request's one block operation. */
    public BlockIo io() {
        return io;
    }

    /** Makes the pages that {@link #io} has leased the data, until the request is released. */
    public void useLease(Channels.Lane lane) {
        lender = lane;
        data = io.memory();
        dataOffset = io.memoryOffset();
    }

    /** What the command found while it admitted, and works on. */
    public Object subject() {
        return requireNonNull(subject);
    }

    public void setSubject(Object newSubject) {
        subject = newSubject;
    }

    /** Counts from zero, for a command that takes several block operations. */
    public int nextStep() {
        return step++;
    }

    /** Answers with the status and result as they stand. */
    public void complete() {
        leave(State.EXECUTING);
        respond();
    }

    /** Like {@link #complete}, from any thread. */
    public void completeLater() {
        queue.processor().loop().execute(this::complete);
    }

    Request begin(long arrivalNs, long arrivalEpoch) {
        state = State.ADMITTING;
        arrivedNs = arrivalNs;
        epoch = arrivalEpoch;
        traced = queue.processor().observer().isTracing();
        if (traced) {
            times.start(arrivedNs);
        }
        sglStatus = Status.INVALID_SGL_TYPE;
        inCapsule = false;
        dataBytes = 0;
        acceptsLongerSgl = false;
        bufferBytes = 0;
        step = 0;
        repeated = false;
        onHeld = null;
        status = Status.SUCCESS;
        faultyField = NO_FIELD;
        result = 0;
        return this;
    }

    int bufferBytes() {
        return bufferBytes;
    }

    void useBuffer(BufferAccount from, MemorySegment memory, int offset) {
        account = from;
        bufferOffset = offset;
        if (!inCapsule) {
            data = memory;
            dataOffset = offset;
        }
    }

    void fetchOrExecute() {
        if (dataBytes > 0 && !inCapsule && sqe.sendsData()) {
            enter(State.FETCHING, Stage.FETCH);
            queue.transport().fetchData(this);
        } else {
            execute();
        }
    }

    private void awaitBuffer() {
        enter(State.AWAITING_BUFFER, Stage.BUFFER);
        if (bufferBytes == 0 || queue.account().grantOrPark(this)) {
            fetchOrExecute();
        }
    }

    private boolean checkSgl() {
        if (dataBytes == 0) {
            return true;
        }
        if (sglStatus == Status.TRANSIENT_TRANSPORT_ERROR) {
            fail(sglStatus);
            return false;
        }
        if (sglStatus != Status.SUCCESS) {
            return refuse(sglStatus, Sqe.SGL);
        }
        boolean fits = acceptsLongerSgl ? offeredBytes >= dataBytes : offeredBytes == dataBytes;
        return fits || refuse(Status.INVALID_SGL_LENGTH, Sqe.SGL_LENGTH);
    }

    /** Hands the request to its command, unless its queue has closed. A command that put it off calls this again. */
    public void execute() {
        if (queue.isClosed()) {
            release();
            return;
        }
        enter(State.EXECUTING, Stage.EXECUTE);
        command().execute(this);
    }

    private void respond() {
        if (!queue.isAnswering()) {
            release();
            return;
        }
        CapsuleProcessor processor = queue.processor();
        if (queue.id() != 0 && !sqe.isFabrics() && !repeated) {
            processor.meter().onAnswered(arrivedNs);
        }
        if (status != Status.SUCCESS) {
            processor.meter().countFailure(status);
            queue.handler().onError(this);
        }
        enter(State.RESPONDING, Stage.RESPOND);
        queue.transport().respond(this);
    }

    private Command command() {
        return requireNonNull(command);
    }

    private void enter(State next, Stage stage) {
        state = next;
        if (traced) {
            times.enter(stage, queue.processor().loop().preciseNowNs());
        }
    }

    private void leave(State expected) {
        if (state != expected) {
            throw new IllegalStateException("the request is " + state + ", not " + expected);
        }
    }
}
