import java.lang.reflect.Field;
import java.net.InetAddress;
import java.util.Arrays;

/** Runs a main class whose servers would listen on every interface, as metastores before 4 do. */
public class OnLoopback {
  public static void main(String[] arguments) throws Exception {
    Field implementation = InetAddress.class.getDeclaredField("impl");
    implementation.setAccessible(true);
    Object addresses = implementation.get(null);
    Field wildcard = addresses.getClass().getDeclaredField("anyLocalAddress");
    wildcard.setAccessible(true);
    wildcard.set(addresses, InetAddress.getLoopbackAddress());

    Object rest = Arrays.copyOfRange(arguments, 1, arguments.length);
    Class.forName(arguments[0]).getMethod("main", String[].class).invoke(null, rest);
  }
}
