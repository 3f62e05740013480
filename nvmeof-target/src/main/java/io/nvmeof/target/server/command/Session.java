package io.nvmeof.target.server.command;

import static java.util.Objects.requireNonNull;

import io.nvmeof.target.lab.fault.CommandGate;
import io.nvmeof.target.lab.fault.MediaFaults;
import io.nvmeof.target.server.CommandSet;
import io.nvmeof.target.server.command.fabrics.Authentication;
import io.nvmeof.target.server.command.io.FusedPair;
import io.nvmeof.target.server.queue.Closure;
import io.nvmeof.target.server.queue.CommandQueue;
import io.nvmeof.target.server.queue.PeerLog;
import io.nvmeof.target.server.queue.QueueHandler;
import io.nvmeof.target.server.queue.Request;
import io.nvmeof.target.server.reservation.Access;
import io.nvmeof.target.server.subsystem.Controller;
import io.nvmeof.target.server.subsystem.Namespace;
import io.nvmeof.target.server.subsystem.Registry;
import io.nvmeof.target.spec.Commands;
import io.nvmeof.target.spec.FabricsType;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import org.jspecify.annotations.Nullable;

/** One queue's tie to its controller, and the checks that every command passes. */
public final class Session implements QueueHandler, CommandGate.Owner {
    /** A queue's place in a controller. */
    record Membership(Controller controller, int queueId) {}

    private final CommandSet commands;
    private final Registry registry;
    private final CommandQueue queue;
    private final CommandGate gate;

    // The reactor's.
    private @Nullable Controller controller;
    private @Nullable Request pendingConnect;
    private @Nullable FusedPair openPair;
    private @Nullable Authentication authentication;

    /** The control loop's. It is set first, so a queue that closes during its Connect still leaves its controller. */
    private @Nullable Membership membership;

    public Session(CommandSet commands, Registry registry, CommandQueue queue) {
        this.commands = commands;
        this.registry = registry;
        this.queue = queue;
        gate = new CommandGate(commands.faults(), queue);
        registry.loop().execute(() -> registry.onQueueOpened(queue));
    }

    public static Session of(Request request) {
        return (Session) request.queue().handler();
    }

    public Registry registry() {
        return registry;
    }

    @Override
    public CommandGate gate() {
        return gate;
    }

    public MediaFaults mediaFaults() {
        return commands.faults().media();
    }

    /** For any command but Connect. */
    public Controller controller() {
        return requireNonNull(controller);
    }

    /** What the command table says of a command that has been routed. */
    Access accessOf(Request request) {
        return commands.tableFor(controller(), queue.id()).access(request.sqe().opcode());
    }

    /** Returns false if the queue is connected, or another Connect is under way. */
    public boolean beginConnect(Request request) {
        if (controller != null || pendingConnect != null) {
            return false;
        }
        pendingConnect = request;
        return true;
    }

    /** On the control loop. */
    public void join(Controller joined, int queueId, boolean mustAuthenticate) {
        membership = new Membership(joined, queueId);
        queue.processor().loop().execute(() -> {
            Sqe sqe = requireNonNull(pendingConnect).sqe();
            controller = joined;
            gate.onConnected(joined, queueId);
            authentication = mustAuthenticate ? new Authentication(queue, joined, registry.loop()) : null;
            queue.onConnected(
                    queueId, Commands.Connect.sqSize(sqe) + 1, !Commands.Connect.disablesFlowControl(sqe), joined);
        });
    }

    @Override
    public long epoch() {
        return Namespace.currentEpoch();
    }

    @Override
    public boolean intercepts(Request request) {
        return gate.intercepts(request);
    }

    @Override
    public @Nullable Command route(Request request) {
        Sqe sqe = request.sqe();
        if (openPair != null && !isFusedHalf(sqe, Sqe.FUSE_SECOND)) {
            abandonPair();
        }
        if (authentication != null && authentication.intercepts(sqe)) {
            return authentication;
        }
        if ((sqe.flags() & Sqe.DATA_POINTER_MASK) != Sqe.USES_SGL
                || (sqe.fuse() != 0 && !isFusedHalf(sqe, Sqe.FUSE_FIRST) && !isFusedHalf(sqe, Sqe.FUSE_SECOND))) {
            return refuse(request, Status.INVALID_FIELD, Sqe.FLAGS);
        }
        if (sqe.isFabrics()) {
            return routeFabrics(request);
        }
        if (controller == null || !controller.isReady()) {
            abandonPair();
            return refuse(request, Status.COMMAND_SEQUENCE_ERROR, Request.NO_FIELD);
        }
        if (sqe.fuse() != 0) {
            return routeFused(request);
        }
        Command command = commands.tableFor(controller, queue.id()).find(sqe.opcode());
        return command != null ? command : refuse(request, Status.INVALID_OPCODE, Sqe.OPCODE);
    }

    @Override
    public void onError(Request request) {
        if (controller != null) {
            controller.errors().record(request);
        } else if (request == pendingConnect) {
            pendingConnect = null;
        }
    }

    @Override
    public void onClosed(Closure reported) {
        Closure closure = authentication == null ? reported : authentication.explain(reported);
        queue.processor().loop().execute(this::abandonPair);
        gate.onClosed();
        if (authentication != null) {
            authentication.onClosed();
        }
        registry.loop().execute(() -> {
            if (membership != null) {
                membership.controller().onQueueClosed(membership.queueId(), closure);
            } else if (!closure.orderly()) {
                PeerLog.warn("dropped " + queue.transport().peer() + ": " + closure.cause());
            }
        });
    }

    @Override
    public void onDrained() {
        registry.loop().execute(() -> {
            if (membership != null && membership.queueId() != 0) {
                membership.controller().onIoQueueDrained(membership.queueId());
            }
            registry.onQueueDrained(queue);
        });
    }

    private boolean isFusedHalf(Sqe sqe, int half) {
        return sqe.flags() == (Sqe.USES_SGL | half) && queue.id() != 0 && !sqe.isFabrics();
    }

    private @Nullable Command routeFused(Request request) {
        if (request.sqe().fuse() == Sqe.FUSE_FIRST) {
            openPair = new FusedPair(queue.processor().loop());
            return openPair;
        }
        FusedPair pair = openPair;
        openPair = null;
        return pair != null ? pair : refuse(request, Status.FUSED_COMMAND_MISSING, Sqe.FLAGS);
    }

    private void abandonPair() {
        if (openPair != null) {
            openPair.abandon();
            openPair = null;
        }
    }

    private @Nullable Command routeFabrics(Request request) {
        int type = request.sqe().fabricsType();
        Command command = commands.fabrics().find(type);
        if (type == FabricsType.CONNECT) {
            return command;
        }
        if (controller == null) {
            return refuse(request, Status.COMMAND_SEQUENCE_ERROR, Request.NO_FIELD);
        }
        return command != null && queue.id() == 0 ? command : refuse(request, Status.INVALID_OPCODE, Sqe.FABRICS_TYPE);
    }

    private static @Nullable Command refuse(Request request, int status, int field) {
        request.refuse(status, field);
        return null;
    }
}
