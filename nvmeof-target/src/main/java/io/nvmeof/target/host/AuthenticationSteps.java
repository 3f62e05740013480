package io.nvmeof.target.host;

import io.nvmeof.target.protocol.auth.AuthWorker;
import io.nvmeof.target.protocol.auth.Credentials;
import io.nvmeof.target.protocol.auth.DhchapException;
import io.nvmeof.target.protocol.auth.HostExchange;
import io.nvmeof.target.spec.AuthenticationCommands;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.FabricsType;
import io.nvmeof.target.spec.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** One DH-HMAC-CHAP transaction on one connection. */
final class AuthenticationSteps {
    private final Endpoint endpoint;
    private final QueueConnection connection;
    private final HostExchange exchange;

    AuthenticationSteps(QueueConnection connection, Credentials credentials) {
        this.connection = connection;
        endpoint = connection.spec.endpoint();
        exchange = new HostExchange(credentials);
    }

    /** The future fails unless every proof that was asked for holds. */
    CompletableFuture<Boolean> run() {
        return ask(exchange.negotiate())
                .thenCompose(challenge -> AuthWorker.run(
                        connection.runner.loop(), endpoint, () -> Runner.unchecked(() -> exchange.reply(challenge))))
                .thenCompose(this::ask)
                .thenCompose(verdict -> sendIfAny(Runner.unchecked(() -> exchange.conclude(verdict))))
                .exceptionallyCompose(this::giveUp);
    }

    private CompletableFuture<Boolean> giveUp(Throwable failure) {
        Throwable cause = Runner.unwrap(failure);
        // Linux's target hangs up on a wrong key, often before it has said why.
        if (cause instanceof CommandException lost && lost.status() == Status.HOST_PATH_ERROR) {
            throw Runner.failure(Runner.message(lost) + "; that was during authentication, so check the keys");
        }
        if (!(cause instanceof DhchapException error)) {
            return CompletableFuture.failedFuture(failure);
        }
        return sendIfAny(exchange.failure(error)).handle((_, _) -> {
            throw Runner.failure("authentication with " + endpoint + " failed: " + error.getMessage());
        });
    }

    private CompletableFuture<byte[]> ask(byte[] message) {
        return send(message)
                .thenCompose(_ -> execute(FabricsType.AUTHENTICATION_RECEIVE, new byte[HostExchange.RECEIVE_BYTES]))
                .thenApply(answer -> answer.data().toArray(ValueLayout.JAVA_BYTE));
    }

    private CompletableFuture<Boolean> sendIfAny(Optional<byte[]> message) {
        return message.map(this::send).orElseGet(() -> CompletableFuture.completedFuture(true));
    }

    private CompletableFuture<Boolean> send(byte[] message) {
        return execute(FabricsType.AUTHENTICATION_SEND, message).thenApply(_ -> true);
    }

    private CompletableFuture<Command> execute(int fabricsType, byte[] data) {
        Command command = new Command().data(Arena.ofAuto().allocateFrom(ValueLayout.JAVA_BYTE, data));
        AuthenticationCommands.encode(command.sqe(), fabricsType, data.length);
        return connection.execute(command).thenApply(Runner::checked);
    }
}
