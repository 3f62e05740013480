package io.nvmeof.target.server.command.admin;

import io.nvmeof.block.api.Deallocation;
import io.nvmeof.block.api.Geometry;
import io.nvmeof.target.server.command.CommandRequest;
import io.nvmeof.target.server.command.ControlCommand;
import io.nvmeof.target.server.command.io.CopyCommand;
import io.nvmeof.target.server.model.NamespaceConfig;
import io.nvmeof.target.server.subsystem.Controller;
import io.nvmeof.target.server.subsystem.Namespace;
import io.nvmeof.target.server.subsystem.Subsystem;
import io.nvmeof.target.spec.AnaState;
import io.nvmeof.target.spec.Cns;
import io.nvmeof.target.spec.Commands.Identify;
import io.nvmeof.target.spec.Copy;
import io.nvmeof.target.spec.Fields;
import io.nvmeof.target.spec.IdentifyNamespace;
import io.nvmeof.target.spec.IdentifyNamespace.Descriptor;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import java.util.UUID;
import org.agrona.MutableDirectBuffer;

/** Identify. */
final class IdentifyCommand extends ControlCommand {
    /** The page cache works in these, so a smaller write costs a read and a smaller hole frees nothing. */
    private static final int PREFERRED_BYTES = 4096;

    @Override
    public boolean admit(CommandRequest request) {
        request.expectData(Identify.DATA_BYTES);
        return true;
    }

    @Override
    protected void run(CommandRequest request) {
        Subsystem subsystem = request.controller().subsystem();
        // A host that goes on without its I/O queues, as SPDK does, asked for a ceiling and will open few.
        request.controller().queueGrant().stopKeepingRoom();
        int cns = Identify.cns(request.sqe());
        if (cns == Cns.CONTROLLER) {
            ControllerData.write(
                    request.dataBuffer(),
                    request.controller(),
                    request.session().commands(),
                    request.session().registry().limits());
        } else if (subsystem.isDiscovery()) {
            request.refuse(Status.INVALID_FIELD, Identify.CNS);
        } else {
            switch (cns) {
                case Cns.NAMESPACE -> identifyNamespace(request, request.controller());
                case Cns.ACTIVE_NAMESPACES -> listNamespaces(request);
                case Cns.NAMESPACE_DESCRIPTORS -> listDescriptors(request);
                // Linux asks every controller from version 1.2 on. Zeros say that there are no further limits.
                case Cns.COMMAND_SET_CONTROLLER -> identifyCommandSet(request);
                default -> request.refuse(Status.INVALID_FIELD, Identify.CNS);
            }
        }
    }

    /** An ID that is valid but not in use gets zeros. */
    private static void identifyNamespace(CommandRequest request, Controller controller) {
        int nsid = request.sqe().nsid();
        if (nsid == 0 || Integer.toUnsignedLong(nsid) > controller.subsystem().highestNamespaceId()) {
            request.refuse(Status.INVALID_NAMESPACE, Sqe.NSID);
            return;
        }
        MutableDirectBuffer data = request.dataBuffer();
        Namespace namespace = controller.replacedDisks().identify(nsid);
        if (namespace != null) {
            describe(data, namespace);
            describeSharing(data, namespace, controller.anaStates().of(namespace.anaGroup()));
        }
    }

    private static void describe(MutableDirectBuffer data, Namespace namespace) {
        Geometry geometry = namespace.volume().geometry();
        data.putLong(IdentifyNamespace.NSZE, geometry.blockCount());
        data.putLong(IdentifyNamespace.NCAP, geometry.blockCount());
        int copyBlocks = CopyCommand.MAX_BYTES / geometry.blockBytes();
        data.putShort(IdentifyNamespace.MSSRL, (short) copyBlocks);
        data.putInt(IdentifyNamespace.MCL, copyBlocks);
        data.putByte(IdentifyNamespace.MSRC, (byte) (Copy.MAX_RANGES - 1));
        if (namespace.volume().device().deallocation() == Deallocation.ZEROES) {
            data.putByte(IdentifyNamespace.DLFEAT, (byte)
                    (IdentifyNamespace.DLFEAT_READS_ZEROES | IdentifyNamespace.DLFEAT_WRITE_ZEROES_DEALLOCATES));
        }
        data.putByte(IdentifyNamespace.NSFEAT, (byte) IdentifyNamespace.NSFEAT_OPTIMAL_IO);
        short preferredBlocksLessOne = (short) (PREFERRED_BYTES / geometry.blockBytes() - 1);
        data.putShort(IdentifyNamespace.NPWG, preferredBlocksLessOne);
        data.putShort(IdentifyNamespace.NPWA, preferredBlocksLessOne);
        data.putShort(IdentifyNamespace.NPDG, preferredBlocksLessOne);
        data.putShort(IdentifyNamespace.NPDA, preferredBlocksLessOne);
        data.putShort(IdentifyNamespace.NOWS, preferredBlocksLessOne);
        if (geometry.readOnly()) {
            data.putByte(IdentifyNamespace.NSATTR, (byte) IdentifyNamespace.NSATTR_WRITE_PROTECTED);
        }
        Fields.putUuid(data, IdentifyNamespace.NGUID, namespace.nguid());
        byte blockShift = (byte) Integer.numberOfTrailingZeros(geometry.blockBytes());
        data.putByte(IdentifyNamespace.LBAF + IdentifyNamespace.LBAF_BLOCK_SHIFT, blockShift);
    }

    private static void describeSharing(MutableDirectBuffer data, Namespace namespace, AnaState state) {
        data.putByte(IdentifyNamespace.NMIC, (byte) IdentifyNamespace.NMIC_SHARED);
        data.putInt(IdentifyNamespace.ANAGRPID, namespace.anaGroup());
        if (state != AnaState.INACCESSIBLE && state != AnaState.PERSISTENT_LOSS) {
            data.putLong(IdentifyNamespace.NUSE, namespace.volume().geometry().blockCount());
            data.putLong(IdentifyNamespace.NVMCAP, namespace.volume().geometry().sizeBytes());
        }
        int reservations = IdentifyNamespace.RESCAP_ALL_TYPES
                | IdentifyNamespace.RESCAP_IGNORE_KEY_AS_OF_1_3
                | IdentifyNamespace.RESCAP_PERSISTENCE;
        data.putByte(IdentifyNamespace.RESCAP, (byte) reservations);
    }

    private static void listNamespaces(CommandRequest request) {
        int after = request.sqe().nsid();
        if (after == Sqe.ALL_NAMESPACES || after == Sqe.ALL_NAMESPACES - 1) {
            request.refuse(Status.INVALID_NAMESPACE, Sqe.NSID);
            return;
        }
        MutableDirectBuffer data = request.dataBuffer();
        int offset = 0;
        for (Namespace namespace : request.controller().replacedDisks().list(after)) {
            data.putInt(offset, namespace.id());
            offset += Integer.BYTES;
        }
    }

    private static void listDescriptors(CommandRequest request) {
        Namespace namespace =
                request.controller().replacedDisks().identify(request.sqe().nsid());
        if (namespace == null) {
            request.refuse(Status.INVALID_NAMESPACE, Sqe.NSID);
        } else {
            MutableDirectBuffer data = request.dataBuffer();
            int next = putIfAny(data, 0, Descriptor.TYPE_NGUID, namespace.nguid());
            putIfAny(data, next, Descriptor.TYPE_UUID, namespace.uuid());
        }
    }

    /** Returns where the next descriptor goes. */
    private static int putIfAny(MutableDirectBuffer data, int offset, int type, UUID identifier) {
        return identifier.equals(NamespaceConfig.NO_IDENTIFIER)
                ? offset
                : Descriptor.put(data, offset, type, identifier);
    }

    private static void identifyCommandSet(CommandRequest request) {
        if (Identify.commandSet(request.sqe()) == Identify.NVM_COMMAND_SET) {
            // It is all zeros.
            request.dataBuffer();
        } else {
            request.refuse(Status.INVALID_FIELD, Identify.COMMAND_SET);
        }
    }
}
