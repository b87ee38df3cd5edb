import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.cxf.version.Version;
import org.apache.cxf.wsn.services.Service;

/**
 * Apache CXF's WS-Notification broker on the loopback port given as the argument.
 *
 * <p>Left to itself, CXF also opens the fixed port 6000 for its embedded Artemis. So Artemis is
 * started here, with the settings that CXF gives it but without that port.
 */
public final class CxfBroker {
    public static void main(String[] args) throws Exception {
        if (args[0].equals("--version")) {
            System.out.println(Version.getCurrentVersion() + " on Java " + Runtime.version());
            return;
        }
        var artemis = new ConfigurationImpl()
            .addAcceptorConfiguration("vm", "vm://0")
            .setPersistenceEnabled(false)
            .setSecurityEnabled(false);
        new EmbeddedActiveMQ().setConfiguration(artemis).start();
        Service.main(new String[] {
            "-brokerUrl", "vm://0", "-rootUrl", "http://127.0.0.1:" + args[0] + "/wsn"});
        System.out.println("ready");
    }
}
