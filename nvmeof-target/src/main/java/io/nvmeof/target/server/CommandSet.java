package io.nvmeof.target.server;

import io.nvmeof.target.lab.fault.FaultPlan;
import io.nvmeof.target.server.command.CommandTable;
import io.nvmeof.target.server.command.Session;
import io.nvmeof.target.server.command.admin.AbortCommand;
import io.nvmeof.target.server.command.admin.AsyncEventCommand;
import io.nvmeof.target.server.command.admin.FormatCommand;
import io.nvmeof.target.server.command.admin.GetFeaturesCommand;
import io.nvmeof.target.server.command.admin.IdentifyCommand;
import io.nvmeof.target.server.command.admin.KeepAliveCommand;
import io.nvmeof.target.server.command.admin.LogPageCommand;
import io.nvmeof.target.server.command.admin.SetFeaturesCommand;
import io.nvmeof.target.server.command.fabrics.ConnectCommand;
import io.nvmeof.target.server.command.fabrics.PropertyCommand;
import io.nvmeof.target.server.command.io.CompareCommand;
import io.nvmeof.target.server.command.io.CopyCommand;
import io.nvmeof.target.server.command.io.DatasetManagementCommand;
import io.nvmeof.target.server.command.io.FlushCommand;
import io.nvmeof.target.server.command.io.ReadCommand;
import io.nvmeof.target.server.command.io.ReservationCommand;
import io.nvmeof.target.server.command.io.ReservationReportCommand;
import io.nvmeof.target.server.command.io.VerifyCommand;
import io.nvmeof.target.server.command.io.WriteCommand;
import io.nvmeof.target.server.command.io.WriteZeroesCommand;
import io.nvmeof.target.server.queue.CommandQueue;
import io.nvmeof.target.server.queue.QueueHandler;
import io.nvmeof.target.server.reservation.Access;
import io.nvmeof.target.server.subsystem.Controller;
import io.nvmeof.target.server.subsystem.Registry;
import io.nvmeof.target.spec.AdminOpcode;
import io.nvmeof.target.spec.FabricsType;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.LogPage;
import java.util.List;

/** Every command that the target knows. */
public final class CommandSet {
    private final Registry registry;
    private final FaultPlan faults;
    private final CommandTable fabrics = new CommandTable();
    private final CommandTable discovery = new CommandTable();
    private final CommandTable admin = new CommandTable();
    private final CommandTable io = new CommandTable();

    public CommandSet(Registry registry) {
        this.registry = registry;
        faults = new FaultPlan(registry);
        fabrics.add(FabricsType.CONNECT, new ConnectCommand())
                .add(FabricsType.PROPERTY_GET, new PropertyCommand())
                .add(FabricsType.PROPERTY_SET, new PropertyCommand());
        for (CommandTable table : List.of(discovery, admin)) {
            table.add(AdminOpcode.GET_LOG_PAGE, new LogPageCommand(admin, io))
                    .add(AdminOpcode.IDENTIFY, new IdentifyCommand())
                    .add(AdminOpcode.SET_FEATURES, new SetFeaturesCommand())
                    .add(AdminOpcode.GET_FEATURES, new GetFeaturesCommand())
                    .add(AdminOpcode.ASYNC_EVENT_REQUEST, new AsyncEventCommand())
                    .add(AdminOpcode.KEEP_ALIVE, new KeepAliveCommand());
        }
        int changes = LogPage.Effects.CHANGES_BLOCK_CONTENT;
        admin.add(AdminOpcode.ABORT, new AbortCommand())
                .add(AdminOpcode.FORMAT_NVM, new FormatCommand(), Access.WRITE, changes);
        io.add(IoOpcode.FLUSH, new FlushCommand(), Access.WRITE, 0)
                .add(IoOpcode.WRITE, new WriteCommand(), Access.WRITE, changes)
                .add(IoOpcode.READ, new ReadCommand(), Access.READ, 0)
                .add(IoOpcode.COMPARE, new CompareCommand(), Access.READ, 0)
                .add(IoOpcode.WRITE_ZEROES, new WriteZeroesCommand(), Access.WRITE, changes)
                .add(IoOpcode.DATASET_MANAGEMENT, new DatasetManagementCommand(), Access.WRITE, changes)
                .add(IoOpcode.VERIFY, new VerifyCommand(), Access.READ, 0)
                .add(IoOpcode.COPY, new CopyCommand(), Access.WRITE, changes)
                .add(IoOpcode.RESERVATION_REGISTER, new ReservationCommand())
                .add(IoOpcode.RESERVATION_ACQUIRE, new ReservationCommand())
                .add(IoOpcode.RESERVATION_RELEASE, new ReservationCommand())
                .add(IoOpcode.RESERVATION_REPORT, new ReservationReportCommand());
    }

    /** The handler of a new queue. Any reactor may call it. */
    public QueueHandler handlerFor(CommandQueue queue) {
        return new Session(this, registry, queue);
    }

    /** The rules that its commands meet. */
    public FaultPlan faults() {
        return faults;
    }

    public CommandTable fabrics() {
        return fabrics;
    }

    public CommandTable tableFor(Controller controller, int queueId) {
        if (queueId != 0) {
            return io;
        }
        return controller.subsystem().isDiscovery() ? discovery : admin;
    }
}
