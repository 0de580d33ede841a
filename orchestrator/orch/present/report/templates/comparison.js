// The two videos of a pair play, pause and seek together. The shorter waits on its last frame.
for (const duel of document.querySelectorAll(".duel")) {
  const videos = [...duel.querySelectorAll("video")];
  for (const video of videos) {
    const others = videos.filter((other) => other !== video);
    const follow = () => {
      if (video.ended) return;
      for (const other of others) {
        const time = Math.min(video.currentTime, other.duration || Infinity);
        if (Math.abs(other.currentTime - time) > 0.15) other.currentTime = time;
        if (video.paused) other.pause();
        else if (other.paused && !(time >= other.duration)) other.play().catch(() => {});
      }
    };
    for (const event of ["play", "pause", "seeked"]) video.addEventListener(event, follow);
  }
}
