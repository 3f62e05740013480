package io.nvmeof.target.command;

import io.nvmeof.target.control.Controller;
import io.nvmeof.target.control.Registry;
import io.nvmeof.target.core.CommandQueue;
import io.nvmeof.target.core.QueueHandler;
import io.nvmeof.target.spec.AdminOpcode;
import io.nvmeof.target.spec.FabricsType;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.LogPage;
import java.util.List;

/** Every command that the target knows. */
public final class CommandSet {
    private final Registry registry;
    private final CommandTable fabrics = new CommandTable();
    private final CommandTable discovery = new CommandTable();
    private final CommandTable admin = new CommandTable();
    private final CommandTable io = new CommandTable();

    public CommandSet(Registry registry) {
        this.registry = registry;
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
        admin.add(AdminOpcode.ABORT, new AbortCommand());
        int writes = LogPage.Effects.CHANGES_BLOCK_CONTENT;
        io.add(IoOpcode.FLUSH, new FlushCommand())
                .add(IoOpcode.WRITE, new WriteCommand(), writes)
                .add(IoOpcode.READ, new ReadCommand())
                .add(IoOpcode.COMPARE, new CompareCommand())
                .add(IoOpcode.WRITE_ZEROES, new WriteZeroesCommand(), writes)
                .add(IoOpcode.DATASET_MANAGEMENT, new DatasetManagementCommand(), writes);
    }

    /** The handler of a new queue. Any reactor may call it. */
    public QueueHandler handlerFor(CommandQueue queue) {
        return new Session(this, registry, queue);
    }

    CommandTable fabrics() {
        return fabrics;
    }

    CommandTable tableFor(Controller controller, int queueId) {
        if (queueId != 0) {
            return io;
        }
        return controller.subsystem().isDiscovery() ? discovery : admin;
    }
}
