package io.nvmeof.target.app.api;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.nvmeof.target.app.config.AccessNotChosenException;
import io.nvmeof.target.server.model.NoSuchEntryException;
import io.nvmeof.target.spec.Printable;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the handler of a request, and turns whatever that throws into a reply. */
final class Router {
    /** It may block. Handlers of all methods but GET run one at a time. */
    interface Handler {
        Reply handle(Call call) throws IOException, InterruptedException;
    }

    private record Route(String method, List<String> segments, Handler handler) {
        /** The values of the names in braces, or null if the path is another route's. */
        @Nullable
        Map<String, String> match(List<String> path) {
            if (path.size() != segments.size()) {
                return null;
            }
            Map<String, String> values = new HashMap<>();
            for (int i = 0; i < path.size(); i++) {
                String segment = segments.get(i);
                if (segment.startsWith("{")) {
                    values.put(segment.substring(1, segment.length() - 1), path.get(i));
                } else if (!segment.equals(path.get(i))) {
                    return null;
                }
            }
            return values;
        }
    }

    static final String EXHAUSTED = "the target is short of memory or threads; try again, or raise its limits";

    private static final Logger LOG = LoggerFactory.getLogger("nvmeof");

    private static final String CHOOSE_ACCESS =
            "give 'ctl subsystem add' or 'ctl subsystem set' --allowed-hosts NQN,..."
                    + " or --allow-any-host (in JSON, allowed-hosts or allow-any-host)";

    private final Map<String, Route> routes = new LinkedHashMap<>();

    /** Takes a route such as {@code GET /v1/ports/{id}}. */
    void add(String route, Handler handler) {
        int space = route.indexOf(' ');
        routes.put(route, new Route(route.substring(0, space), split(route.substring(space + 1)), handler));
    }

    Set<String> routes() {
        return routes.keySet();
    }

    Reply dispatch(String method, String rawPath, byte[] body) {
        try {
            return route(method, rawPath, body);
        } catch (Refusal refusal) {
            return Reply.error(refusal.status(), refusal.getMessage());
        } catch (NoSuchEntryException missing) {
            return Reply.error(HttpResponseStatus.NOT_FOUND, missing.getMessage());
        } catch (AccessNotChosenException open) {
            return Reply.error(HttpResponseStatus.BAD_REQUEST, open.withCure(CHOOSE_ACCESS));
        } catch (IllegalArgumentException mistake) {
            return Reply.error(HttpResponseStatus.BAD_REQUEST, mistake.getMessage());
        } catch (IOException failure) {
            return Reply.error(HttpResponseStatus.CONFLICT, failure.getMessage());
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            return Reply.error(HttpResponseStatus.SERVICE_UNAVAILABLE, "the target is stopping");
        } catch (OutOfMemoryError exhausted) {
            LOG.error("a request to the API failed: {}", exhausted.getMessage());
            return Reply.error(HttpResponseStatus.SERVICE_UNAVAILABLE, EXHAUSTED);
        } catch (RuntimeException | LinkageError bug) {
            LOG.error("a request to the API failed", bug);
            return Reply.error(HttpResponseStatus.INTERNAL_SERVER_ERROR, "internal error; see the target's log");
        }
    }

    private Reply route(String method, String rawPath, byte[] body) throws IOException, InterruptedException {
        List<String> path = split(rawPath).stream().map(Router::decode).toList();
        List<String> otherMethods = new ArrayList<>();
        for (Route route : routes.values()) {
            Map<String, String> values = route.match(path);
            if (values != null && route.method().equals(method)) {
                Reply reply = route.handler().handle(new Call(values, body));
                if (!method.equals("GET")) {
                    LOG.info("API: {} {}", method, Printable.message(String.join("/", path)));
                }
                return reply;
            }
            if (values != null) {
                otherMethods.add(route.method());
            }
        }
        throw otherMethods.isEmpty()
                ? new Refusal(HttpResponseStatus.NOT_FOUND, "there is no such path; /openapi.json lists them")
                : new Refusal(
                        HttpResponseStatus.METHOD_NOT_ALLOWED, "this path takes " + String.join(", ", otherMethods));
    }

    private static String decode(String segment) {
        try {
            // A plus stands for a space only in a query.
            return URLDecoder.decode(segment.replace("+", "%2B"), StandardCharsets.UTF_8);
        } catch (IllegalArgumentException _) {
            throw new Refusal(
                    HttpResponseStatus.BAD_REQUEST, "the path has a % that begins no escape; write it as %25");
        }
    }

    private static List<String> split(String path) {
        return List.of(path.split("/", -1));
    }
}
