package shop;

import java.util.Map;
import java.util.Set;

/** Answers GET /api/orders. */
public final class OrdersApi {
    public record Response(int status, Map<String, String> headers) {}

    private final Set<String> keys;
    private final RateLimiter limiter;

    public OrdersApi(Set<String> keys, RateLimiter limiter) {
        this.keys = keys;
        this.limiter = limiter;
    }

    public Response getOrders(String key) {
        if (key == null || !keys.contains(key)) {
            return new Response(401, Map.of());
        }
        long wait = limiter.secondsToWait(key);
        if (wait > 0) {
            return new Response(429, Map.of("Retry-After", Long.toString(wait)));
        }
        return new Response(200, Map.of());
    }
}
