// Reports a token once it has stayed the same for a while.
let timer;

export default function ({ data, parentElement, setStateValue }) {
  clearTimeout(timer);
  timer = setTimeout(() => parentElement.isConnected && setStateValue("reached", data.token), data.ms);
}
