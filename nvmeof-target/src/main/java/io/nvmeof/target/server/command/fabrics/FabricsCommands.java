package io.nvmeof.target.server.command.fabrics;

import io.nvmeof.target.server.command.CommandTable;
import io.nvmeof.target.spec.FabricsType;

/** The table of fabrics commands, by their type. Those of authentication go to a queue's own guard. */
public final class FabricsCommands {
    private FabricsCommands() {}

    public static CommandTable table() {
        return new CommandTable()
                .add(FabricsType.CONNECT, new ConnectCommand())
                .add(FabricsType.PROPERTY_GET, new PropertyCommand())
                .add(FabricsType.PROPERTY_SET, new PropertyCommand());
    }
}
